from typing import Any

from django.core.management.base import CommandParser

from arena.actions.boards import refit
from arena.actions.variants import board_for
from arena.formats.board_options import BoardOptions
from arena.management import base
from arena.queries.arenas import arena_by_slug
from arena.queries.boards import results_of, separate_boards


class Command(base.Command):
    help = "Refit an arena's leaderboard and print it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--arena", required=True, metavar="SLUG", dest="slug")
        base.add_board_options(parser)
        base.add_board_format(parser)

    def handle(self, *, slug: str, source: str | None, format: str, **options: Any) -> None:
        arena = arena_by_slug(slug)
        board = board_for(arena, BoardOptions.parse(options | {"source": source}))
        results = results_of(refit(board.pk))
        self.print_board(results, format)
        if not results.votes and not board.options.changes:
            for other in separate_boards(arena):
                self.tell(f"Note: --source {other.source} has a board of its own.")
