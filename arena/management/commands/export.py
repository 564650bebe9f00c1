from contextlib import closing
from typing import Any

from django.core.management.base import CommandParser

from arena.formats.plain import ANSWER_COLUMNS, VOTE_COLUMNS
from arena.formats.writer import EXPORT_FORMATS, write_rows
from arena.management import base
from arena.queries.arenas import arena_by_slug
from arena.queries.exports import answer_rows, vote_rows

TABLES = {"votes": (VOTE_COLUMNS, vote_rows), "answers": (ANSWER_COLUMNS, answer_rows)}


class Command(base.Command):
    help = "Write an arena's votes or answers in the plain columns."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", choices=TABLES)
        parser.add_argument("--arena", required=True, metavar="SLUG", dest="slug")
        parser.add_argument("--format", choices=EXPORT_FORMATS, default="csv")

    def handle(self, *, table: str, slug: str, format: str, **_: Any) -> None:
        columns, rows = TABLES[table]
        # If the reader goes away, the cursor must close before the database does.
        with closing(rows(arena_by_slug(slug))) as found:
            write_rows(self.output, format, columns, found)
