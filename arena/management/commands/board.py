from typing import Any

from django.core.management.base import CommandParser

from arena.actions.boards import open_board, refit
from arena.management import base
from arena.queries.arenas import arena_by_slug
from arena.queries.boards import board_of, results_of, separate_boards, source_of


class Command(base.Command):
    help = "Refit an arena's leaderboard and print it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--arena", required=True, metavar="SLUG", dest="slug")
        parser.add_argument(
            "--source", help="one source, as in judge:NAME; default: people's votes"
        )
        base.add_board_format(parser)

    def handle(self, *, slug: str, source: str | None, format: str, **_: Any) -> None:
        arena = arena_by_slug(slug)
        board = open_board(source_of(arena, source)) if source else board_of(arena)
        results = results_of(refit(board.pk))
        self.print_board(results, format)
        if not results.votes and not source:
            for other in separate_boards(arena):
                self.tell(f"Note: --source {other.source} has a board of its own.")
