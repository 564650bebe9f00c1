from collections import Counter
from dataclasses import dataclass

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from arena.formats.records import MAIN_BOARD_KINDS
from arena.models import Arena, Board, Contestant, Source, Vote
from arena.queries.contestants import canonical_contestants
from ratings.votes import Votes, encode_votes


@dataclass(frozen=True)
class Selection:
    """The votes that count on a board."""

    votes: Votes
    contestants: dict[str, Contestant]  # by the names in `votes`
    left_out: Counter[str]


def votes_in_order(arena: Arena) -> QuerySet[Vote]:
    """By time and then by arrival, the order in which online Elo takes them."""
    return (
        Vote.objects.visible().filter(arena=arena).order_by(Coalesce("time", "received_at"), "pk")
    )


def select_votes(board: Board) -> Selection:
    sources = Source.objects.filter(arena=board.arena)
    if board.source_id:
        sources = sources.filter(pk=board.source_id)
    else:
        sources = sources.filter(kind__in=MAIN_BOARD_KINDS)
    rows = list(
        votes_in_order(board.arena)
        .filter(source__in=sources)
        .values_list(
            *("is_excluded", "is_blind", "contestant_a", "contestant_b"),
            *("outcome", "prompt", "voter", "weight", "share_a"),
        )
    )
    # Read after the votes, so that every contestant they name is here.
    canonical = canonical_contestants(board.arena)
    names = {pk: contestant.name for pk, contestant in canonical.items()}
    counted, left_out = [], Counter[str]()
    for excluded, blind, a, b, *rest in rows:
        if excluded or not blind:
            left_out["excluded" if excluded else "not_blind"] += 1
        elif names[a] == names[b]:
            left_out["merged"] += 1
        else:
            counted.append((names[a], names[b], *rest))
    columns = zip(*counted, strict=True) if counted else [()] * 7
    model_a, model_b, winner, prompt, voter, weight, share_a = columns
    votes = encode_votes(
        model_a, model_b, winner, prompt=prompt, voter=voter, weight=weight, share_a=share_a
    )
    return Selection(votes, {one.name: one for one in canonical.values()}, left_out)
