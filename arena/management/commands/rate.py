from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from arena.errors import UserError
from arena.formats.collection import open_collection
from arena.formats.options import ReadOptions
from arena.formats.rating import rate_file
from arena.management import base
from ratings import InvalidVotes, NotConverged
from ratings.board import DEFAULT_ROUNDS


class Command(base.Command):
    help = "Print a leaderboard from files of votes, with no database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="or a folder or archive")
        parser.add_argument("more", nargs="*", type=Path, metavar="FILE", help="further ones")
        base.add_board_format(parser)
        base.add_rating_options(parser)
        parser.add_argument("--rounds", type=int, default=DEFAULT_ROUNDS, help="0: no intervals")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--anchor", metavar="MODEL", help="pin this model at 1000")
        parser.add_argument("--source", default="", help="only this one's votes, as in judge:NAME")
        base.add_reading_options(parser)

    def handle(self, *, file: Path, more: list[Path], format: str, **options: Any) -> None:
        found = open_collection(
            base.named([file, *more]), ReadOptions(**base.reading_options(options))
        )
        settings = (
            "cluster",
            "rounds",
            "seed",
            "style",
            "anchor",
            "ties",
            "source",
            "skip_bad_rows",
        )
        try:
            board = rate_file(found.files[-1], **{name: options[name] for name in settings})
        except (InvalidVotes, NotConverged) as error:
            raise UserError(str(error)) from None
        self.print_board(board, format)
        for name, reason in found.passed_over.items():
            self.tell(f"Note: {name} is passed over. {reason}")
