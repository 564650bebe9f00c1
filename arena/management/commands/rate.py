from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from arena.errors import UserError
from arena.formats.rating import rate_file
from arena.formats.reader import DataFile, ReadOptions, check_mapping_used, parse_column_map
from arena.management import base
from ratings import InvalidVotes, NotConverged
from ratings.board import DEFAULT_ROUNDS


class Command(base.Command):
    help = "Print a leaderboard from a file of votes, with no database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        base.add_board_format(parser)
        base.add_rating_options(parser)
        parser.add_argument("--rounds", type=int, default=DEFAULT_ROUNDS, help="0: no intervals")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--anchor", metavar="MODEL", help="pin this model at 1000")
        base.add_column_map(parser)

    def handle(self, *, file: Path, format: str, **options: Any) -> None:
        reading = ReadOptions(parse_column_map(options["map"]))
        votes = DataFile(file, reading)
        check_mapping_used([votes], reading)
        settings = {
            name: options[name] for name in ("cluster", "rounds", "seed", "style", "anchor", "ties")
        }
        try:
            self.print_board(rate_file(votes, **settings), format)
        except (InvalidVotes, NotConverged) as error:
            raise UserError(str(error)) from None
