import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from arena.formats.boards import SIMULATED_WARNING, describe_method
from arena.models import Arena, Board
from arena.queries.battles import can_hold_battles
from arena.queries.boards import board_of, latest_results, separate_boards
from arena.queries.contestants import contestants_of
from arena.views.pages import arena_page, for_viewers
from ratings.board import Standing

MOST_TICKS = 5
MARGIN_PERCENT = 4


@dataclass(frozen=True)
class Axis:
    """The scale on which one group's intervals are drawn."""

    low: float
    high: float

    @classmethod
    def around(cls, standings: Sequence[Standing]) -> "Axis":
        ends = [end for one in standings for end in (one.lower, one.upper) if end is not None]
        return cls(min(ends) - 1, max(ends) + 1)

    def percent(self, rating: float | None) -> str:
        share = ((rating or 0) - self.low) / (self.high - self.low)
        return f"{MARGIN_PERCENT + (100 - 2 * MARGIN_PERCENT) * share:.2f}%"

    def ticks(self) -> list[tuple[int, str]]:
        least = max((self.high - self.low) / MOST_TICKS, 1)
        power = int(10 ** math.floor(math.log10(least)))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        values = range(math.ceil(self.low / step) * step, math.floor(self.high) + 1, step)
        return [(value, self.percent(value)) for value in values]


@require_safe
@for_viewers
def leaderboard(request: HttpRequest, arena: Arena) -> HttpResponse:
    board = board_of(arena, request.GET.get("source", ""))
    others = separate_boards(arena)
    return arena_page(request, arena, "leaderboard.html", others=others, **_context(board))


def board_update(board: Board) -> dict[str, Any]:
    """What an open leaderboard is sent."""
    context = _context(board)
    html = render_to_string("_board.html", {"arena": board.arena, **context})
    return {"snapshot": board.latest_id, "votes": context["results"].votes, "html": html}


def _context(board: Board) -> dict[str, Any]:
    results = latest_results(board)
    contestants = {one.name: one for one in contestants_of(board.arena).filter(merged_into=None)}
    groups = []
    for _, members in groupby(results.standings, lambda standing: standing.group):
        standings = list(members)
        axis = Axis.around(standings)
        rows = [
            {
                "standing": one,
                "contestant": contestants.pop(one.model, None),
                "drawn": [axis.percent(value) for value in (one.lower, one.rating, one.upper)],
            }
            for one in standings
        ]
        groups.append({"rows": rows, "ticks": axis.ticks()})
    return {
        "board": board,
        "results": results,
        "groups": groups,
        # The banner on every page already says so.
        "warnings": [warning for warning in results.warnings if warning != SIMULATED_WARNING],
        "method": describe_method(results),
        "unrated": [name for name, contestant in contestants.items() if not contestant.is_retired],
        "can_vote": not groups and can_hold_battles(board.arena),
    }
