from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from arena.formats.writer import EXPORT_FORMATS, format_for
from arena.management import base
from arena.queries.arenas import arena_by_slug
from arena.queries.exports import TABLES, ExportOptions, export_table


class Command(base.Command):
    help = (
        "Write an arena's votes, answers, scores or verdicts, or its battles in LMArena's layout."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", choices=TABLES)
        parser.add_argument("--arena", required=True, metavar="SLUG", dest="slug")
        parser.add_argument(
            "--format", choices=EXPORT_FORMATS, help="default: as FILE ends, or csv"
        )
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--source", default="", help="only this one, as in judge:NAME")
        parser.add_argument(
            "--mask", action="store_true", help="hide e-mail addresses, phone numbers and keys"
        )

    def handle(self, *, table: str, slug: str, output: Path | None, **options: Any) -> None:
        format = options["format"] or (format_for(output) if output else "csv")
        asked = ExportOptions(options["mask"], options["source"])
        self.write_table(*export_table(arena_by_slug(slug), table, asked), format, output)
