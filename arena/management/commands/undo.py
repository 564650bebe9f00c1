from typing import Any

from django.core.management.base import CommandParser

from arena.arenas.access import arena_by_slug
from arena.imports.queries import half_done_loads, standing_loads
from arena.imports.undo import create_undo, run_undo
from arena.jobs.cli import run_from_command
from arena.jobs.queries import job_in
from arena.management import base, flags
from arena.util.errors import NotFound


class Command(base.Command):
    help = (
        "It removes all that the load's files added, and restores what they replaced. Votes cast "
        "on the site stay."
    )
    usages = ("[LOAD] --arena SLUG",)
    examples = ("--arena mine", "--arena mine --list", "7 --arena mine --file answers.csv")
    page = "files.md"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "number",
            nargs="?",
            type=int,
            metavar="LOAD",
            help="its number in --list; default: the latest",
        )
        flags.add_arena(parser)
        parser.add_argument(
            "--file", default="", metavar="NAME", help="undo only this file, as the report names it"
        )
        parser.add_argument("--list", action="store_true", help="list the loads, and undo none")

    def handle(self, *, number: int | None, slug: str, **options: Any) -> None:
        arena = arena_by_slug(slug)
        if options["list"]:
            for one in standing_loads(arena):
                print(f"{one.pk:>6}  {one.created_at:%Y-%m-%d %H:%M}  {one}", file=self.output)
            return
        if number is None and options["file"]:
            load = standing_loads(arena, options["file"]).last()
            if load is None:
                raise NotFound(f"The arena {slug!r} has no file {options['file']!r} to undo.")
        elif number is None:
            # After a load that was cut short, the user does not mean the good one before it.
            load = half_done_loads(arena).last() or standing_loads(arena).last()
        else:
            load = job_in(arena, number)
        if load is None:
            raise NotFound(f"The arena {slug!r} has no load to undo.")
        job = create_undo(load, attended=True, file=options["file"])
        run_from_command(job, run_undo, commits_at_end=True)
        print(f"{job}: {job.result['summary']}", file=self.output)
