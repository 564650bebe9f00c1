from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from arena.actions.arenas import create_arena, delete_if_unused, update_arena
from arena.actions.loads import LoadRequest, load_now
from arena.formats.reader import parse_column_map
from arena.management import base
from arena.models import Arena


class Command(base.Command):
    help = "Load files of prompts, answers or votes into an arena, making it if it is new."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--arena", required=True, metavar="SLUG", dest="slug")
        parser.add_argument("--public", action="store_true", help="let anyone vote and read")
        base.add_column_map(parser)
        parser.add_argument(
            "--model", default="", metavar="NAME", help="for answers that name none"
        )
        parser.add_argument(
            "--source",
            default="",
            metavar="NAME",
            help="of the votes; judge:NAME for a model's verdicts",
        )
        parser.add_argument(
            "--prompt-set",
            default="",
            metavar="NAME",
            help="keep these prompt ids apart from others",
        )
        parser.add_argument("--dry-run", action="store_true", help="report, and keep nothing")

    def handle(
        self, *, files: list[Path], slug: str, public: bool, dry_run: bool, **options: Any
    ) -> None:
        request = LoadRequest(
            [(str(path), path.name or str(path)) for path in files],
            parse_column_map(options["map"]),
            options["model"],
            options["prompt_set"],
            options["source"],
            dry_run,
        )
        existing = Arena.objects.filter(slug=slug).first()
        arena = existing or create_arena(slug)
        try:
            with base.progress_bar() as watcher:
                reports = load_now(arena, request, watcher)
        finally:
            if existing is None:
                delete_if_unused(arena)
        for report in reports:
            print(f"{report['file']}: {report['summary']}", file=self.output, flush=True)
            for note in report["notes"]:
                self.tell(f"  {note}")
        if dry_run:
            self.tell("This was a dry run: nothing was kept.")
            return
        if public:
            update_arena(arena, is_public=True)
        who = "anyone" if arena.is_public else "members only (--public opens it to anyone)"
        self.tell(f"With `pairena serve` running, the arena is at /a/{slug}/ for {who}.")
