"""A source's single verdicts: how many there are, which failed, and in what order they were put."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Count, Q, QuerySet

from arena.arenas.exclusions import excluded_in
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Source
from arena.judging.models import BOTH_ORDERS, CORRECTED, Verdict
from arena.report_cards.evidence import AnswerIndex, CardEvidence, judges_behind
from arena.report_cards.sources import explanations
from ratings.judging.biases import Position, position_bias
from ratings.judging.pairs import Placed
from ratings.votes import encode_votes

REASONS_LISTED, REASON_LENGTH = 5, 300


@dataclass(frozen=True)
class Verdicts:
    counts: dict[str, int | None]  # None where one does not apply
    failures: list[dict[str, Any]]  # the commonest reasons
    position: Position | None  # None if it saw one answer at a time


def verdicts_of(source: Source, evidence: CardEvidence, answers: AnswerIndex) -> Verdicts:
    if judges := judges_behind(source):
        return _given_here(source, Verdict.objects.filter(judge__in=judges), answers)
    if evidence.sheet:
        scores = Score.objects.visible().filter(source=source)
        failed = scores.filter(value=None)
        counts = _counts(scores.exclude(value=None).count(), failed.count())
        return Verdicts(counts, _reasons(failed, "reason"), None)
    votes, unread = evidence.votes, explanations().filter(source=source).exclude(error="")
    counts = _counts(len(votes), unread.count()) | _split(votes)
    # A judge's votes that were exported from another arena no longer tell what it saw first.
    # Nor do rankings and preference pairs.
    has_no_order = Q(key__startswith=BOTH_ORDERS) | Q(ranking__isnull=False)
    has_order = len(votes) and not source.votes.filter(has_no_order).exists()
    return Verdicts(counts, _reasons(unread, "error"), position_bias(votes) if has_order else None)


def _given_here(source: Source, verdicts: QuerySet[Verdict], answers: AnswerIndex) -> Verdicts:
    failed = verdicts.filter(value=None).exclude(error=CORRECTED)
    given = verdicts.exclude(value=None)
    counts = _counts(given.count(), failed.count()) | {"by_rule": given.filter(calls=0).count()}
    unsettled = failed.exclude(rival=None).values_list("answer", "rival")
    counts["failed_pairs"] = len(set(map(frozenset, unsettled))) or None
    asked = given.filter(calls__gt=0, rival__isnull=False, criterion=None).order_by("pk")
    slots, excluded = answers.slots, excluded_in(source.arena).prompts
    rows = [
        (pk, judge, answer, rival, first[0], first[1], second[1], _winner(value))
        for pk, judge, answer, rival, value in asked.values_list(
            "pk", "judge", "answer", "rival", "value"
        )
        if value is not None
        and (first := slots.get(answer))
        and (second := slots.get(rival))
        and first != second
        and first[0] not in excluded
    ]
    if not rows:
        return Verdicts(counts, _reasons(failed, "error"), None)
    ids, judges, shown_first, shown_second, prompts, *cells = zip(*rows, strict=True)
    shown = Placed(
        encode_votes(cells[0], cells[1], cells[2], prompt=prompts),
        np.array(ids),
        np.array(prompts),
        np.column_stack([shown_first, shown_second]),
    )
    position = position_bias(shown, np.array(judges))
    return Verdicts(counts | _split(shown), _reasons(failed, "error"), position)


def _winner(share: float) -> str:
    return "a" if share > 0.5 else "b" if share < 0.5 else "tie"


def _counts(given: int, failed: int) -> dict[str, int | None]:
    others = dict.fromkeys(("first", "second", "ties", "by_rule", "failed_pairs"))
    return {"given": given, "failed": failed, **others}


def _split(shown: Placed) -> dict[str, int]:
    seen = Counter(shown.lean.tolist())
    return {"first": seen[1], "second": seen[-1], "ties": seen[0]}


def _reasons(failed: QuerySet[Any], field: str) -> list[dict[str, Any]]:
    commonest = failed.values_list(field).annotate(times=Count("pk")).order_by("-times", field)
    return [
        {"reason": reason[:REASON_LENGTH] or "No reason was given.", "count": count}
        for reason, count in commonest[:REASONS_LISTED]
    ]
