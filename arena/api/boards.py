from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema

from arena.api.access import TOKEN_OPTIONAL, anyone, caller_of, refusals
from arena.queries.arenas import arena_to_view
from arena.queries.boards import board_of, latest_results
from ratings.board import Standing

router = Router(tags=["Leaderboards"], auth=anyone)


class Method(Schema):
    level: float
    rounds: int
    seed: int
    clusters: list[str] = Field(description="What the intervals resample.")
    prompts: int | None
    voters: int | None
    anchor: str | None = Field(description="The model pinned at 1000; null if the mean is.")
    effects: dict[str, dict[str, float]] = Field(description="Of style, per standard deviation.")
    side: dict[str, float] | None = Field(description="The left side's advantage, if held equal.")
    ties: dict[str, float] | None = Field(description="Davidson's model, if it was fitted.")
    elo_k: int
    elo_rounds: int
    version: int


class Leaderboard(Schema):
    votes: int
    method: Method
    warnings: list[str]
    standings: list[Standing]


@router.get(
    "/arenas/{slug:slug}/leaderboard",
    response={200: Leaderboard, **refusals(401, 404)},
    url_name="leaderboard",
    openapi_extra=TOKEN_OPTIONAL,
)
def leaderboard(request: HttpRequest, slug: str, source: str = "") -> Any:
    """The latest snapshot of people's votes, or of a source such as `judge:NAME`."""
    return latest_results(board_of(arena_to_view(caller_of(request), slug), source)).as_dict()
