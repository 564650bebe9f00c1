from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from arena.formats.records import MAIN_BOARD_KINDS
from arena.models import Answer, Arena, Board, Contestant, Source, Vote
from arena.queries.contestants import canonical_contestants
from arena.text.style import BLANK_STYLE, hold_style_equal
from ratings.votes import Votes, encode_votes

_COLUMNS = (
    *("is_excluded", "is_blind", "contestant_a", "contestant_b", "answer_a", "answer_b", "prompt"),
    *("pk", "outcome", "voter", "weight", "share_a"),
)


@dataclass(frozen=True)
class Selection:
    """The votes that count on a board."""

    votes: Votes  # prompts and voters are named by their ids
    ids: tuple[int, ...]
    feature_names: list[str]
    contestants: dict[str, Contestant]  # by the names in `votes`
    left_out: Counter[str]


def votes_in_order(arena: Arena) -> QuerySet[Vote]:
    """By time and then by arrival, the order in which online Elo takes them."""
    return (
        Vote.objects.visible().filter(arena=arena).order_by(Coalesce("time", "received_at"), "pk")
    )


def select_votes(board: Board) -> Selection:
    matching, left_out = _matching(board)
    rows = list(matching.values_list(*_COLUMNS))
    # Read after the votes, so that every contestant and answer they name is here.
    canonical = canonical_contestants(board.arena)
    styles = _Styles(board.arena) if board.options.style else None
    names = {pk: contestant.name for pk, contestant in canonical.items()}
    counted, measured = [], []
    for excluded, blind, a, b, answer_a, answer_b, prompt, *rest in rows:
        sides = styles and (styles.of(answer_a, prompt, a), styles.of(answer_b, prompt, b))
        if excluded or not blind:
            left_out["excluded" if excluded else "not_blind"] += 1
        elif names[a] == names[b]:
            left_out["merged"] += 1
        elif sides and not (all(sides) or answer_a or answer_b):
            left_out["no_answers"] += 1
        else:
            counted.append((names[a], names[b], prompt, *rest))
            measured += [sides] if sides else []
    columns = zip(*counted, strict=True) if counted else [()] * 8
    model_a, model_b, prompt, ids, winner, voter, weight, share_a = columns
    votes = encode_votes(
        model_a, model_b, winner, prompt=prompt, voter=voter, weight=weight, share_a=share_a
    )
    features: list[str] = []
    if styles:
        on_a, on_b = ([sides[side] or BLANK_STYLE for sides in measured] for side in (0, 1))
        votes, features = hold_style_equal(votes, on_a, on_b)
    return Selection(votes, ids, features, {one.name: one for one in canonical.values()}, left_out)


def _matching(board: Board) -> tuple[QuerySet[Vote], Counter[str]]:
    sources, options = Source.objects.filter(arena=board.arena), board.options
    if board.source_id:
        sources = sources.filter(pk=board.source_id)
    else:
        sources = sources.filter(kind__in=MAIN_BOARD_KINDS)
    votes = votes_in_order(board.arena).filter(source__in=sources)
    if options.category:
        votes = votes.filter(prompt__category=options.category)
    if options.period is None:
        return votes, Counter()
    return votes.filter(time__range=options.period), Counter(
        no_time=votes.filter(time=None).count()
    )


class _Styles:
    """A vote that came without its answers takes the model's answer to the prompt, if there is
    just one."""

    def __init__(self, arena: Arena) -> None:
        answers = Answer.objects.visible().filter(contestant__arena=arena)
        self._by_id: dict[int | None, Any] = {}
        self._only: dict[tuple[int | None, int], Any] = {}
        for pk, prompt, model, style in answers.values_list("pk", "prompt", "contestant", "style"):
            self._by_id[pk] = style
            self._only[prompt, model] = None if (prompt, model) in self._only else style

    def of(self, answer: int | None, prompt: int | None, contestant: int) -> Any:
        return self._by_id.get(answer) or self._only.get((prompt, contestant))
