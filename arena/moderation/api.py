from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from arena.arenas.exclusions import decisions_of
from arena.arenas.models.exclusions import MAX_DECISION_NOTE_LENGTH, Ground
from arena.moderation import exclusions
from arena.moderation.screened_votes import named_screening
from arena.moderation.screening import screening_for
from arena.util.errors import NotReady
from arena.web.api_access import Changes, Token, ownership_of, refusals
from arena.web.api_inputs import MENDED

router = Router(tags=["Voters"], auth=Token())
REFUSALS = refusals(401, 403, 404, 409)
DECISIONS = "/arenas/{slug:slug}/decisions"
Id = Annotated[int, Field(gt=0, lt=2**63)]


class DecisionIn(Changes):
    action: Literal["exclude", "restore"]
    voters: list[Id] = []
    prompts: list[Id] = []
    grounds: list[Ground] = []
    note: Annotated[str, Field(max_length=MAX_DECISION_NOTE_LENGTH), MENDED] = Field(
        "", description="Reports quote it."
    )


class DecisionOut(Schema):
    id: int
    excludes: bool
    by: str
    note: str
    grounds: list[Ground]
    voters: int
    prompts: int
    answers: int
    created_at: datetime


@router.get(
    "/arenas/{slug:slug}/voters",
    response={200: dict[str, Any], **REFUSALS, **refusals(202)},
    url_name="voters",
)
def screen_the_voters(request: HttpRequest, slug: str) -> Any:
    """The figures of the Voters page. With `is_behind`, newer ones are being worked out."""
    arena = ownership_of(request).arena
    screening, is_behind = screening_for(arena)
    if screening.made_at is None:
        raise NotReady
    return named_screening(arena, screening.facts) | {"is_behind": is_behind}


@router.get(DECISIONS, response={200: list[DecisionOut], **REFUSALS}, url_name="decisions")
def read_the_log(request: HttpRequest, slug: str) -> Any:
    return decisions_of(ownership_of(request).arena)


@router.post(DECISIONS, response={201: DecisionOut, **REFUSALS}, url_name="decisions")
def exclude_or_restore(request: HttpRequest, slug: str, body: DecisionIn) -> Any:
    """One logged step. No vote is deleted."""
    owner = ownership_of(request)
    asked = owner.arena, body.voters, body.prompts, owner.user, body.note
    if body.action == "restore":
        return Status(201, exclusions.restore(*asked))
    return Status(201, exclusions.exclude(*asked, body.grounds))
