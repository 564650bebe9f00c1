"""Storing a judge's verdicts, and the votes and scores that follow from them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from django.db import transaction
from django.utils import timezone

from arena.arenas.actions import lock_arena
from arena.arenas.models.prompts import Answer
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.db.bulk import LOOKUP_SIZE
from arena.evals.judges import Case, JudgedUnit, Method, Ruling
from arena.judging.models import BOTH_ORDERS, Judge, Verdict
from arena.judging.plan import Ask, JudgingPlan, Unit
from arena.rubrics.models import Criterion
from arena.text.printable import as_stored, storable
from arena.util.digests import text_digest
from ratings.outcomes import Outcome

_SLOT = ("prompt_id", "contestant_id", "sample")
_PAIR = (
    *("key", "prompt_id", "is_blind"),
    *("contestant_a_id", "contestant_b_id", "answer_a_id", "answer_b_id"),
)


@transaction.atomic
def save_verdict(judge: Judge, plan: JudgingPlan, unit: Unit, ask: Ask, ruling: Ruling) -> None:
    """A verdict that is in stands, should a worker that lost its lease bring another."""
    lock_arena(judge.source.arena)
    wanted = [unit.answer, *unit.rivals]
    answers = (
        Answer.objects.visible().filter(is_withdrawn=False).select_related("prompt").in_bulk(wanted)
    )
    has_gone = ask.criterion and not Criterion.objects.filter(pk=ask.criterion).exists()
    if len(answers) < len(wanted) or has_gone:
        return
    stored = judge.verdicts.filter(key__in=[one.key for one in plan.asks(unit)])
    verdicts = {one.key: one for one in stored.defer("reasoning")}
    earlier = verdicts.get(ask.key)
    if earlier and earlier.value is not None:
        return
    verdicts[ask.key] = Verdict(
        pk=earlier.pk if earlier else None,
        judge=judge,
        key=ask.key,
        answer_id=ask.answer,
        rival_id=ask.rival,
        criterion_id=ask.criterion,
        prompt_id=judge.prompt_id,
        value=ruling.value,
        details=as_stored(ruling.details),
        reference=answers[unit.answer].prompt.reference if plan.brief.uses_reference else [],
        calls=ruling.calls + (earlier.calls if earlier else 0),
        **{name: storable(getattr(ruling, name)) for name in ("label", "reasoning", "error")},
    )
    verdicts[ask.key].save()
    if len(verdicts) == len(plan.asks(unit)):
        _conclude(judge, plan.brief.method, [answers[pk] for pk in wanted], verdicts)


def _conclude(
    judge: Judge, method: Method, answers: list[Answer], verdicts: dict[str, Verdict]
) -> None:
    answer, *rivals = answers
    values = [one.value for one in verdicts.values() if one.value is not None]
    failure = next((one.error for one in verdicts.values() if one.value is None), "")
    if method.shape == JudgedUnit.ANSWER:
        [verdict] = verdicts.values()
        is_valid = verdict.details.get("is_valid") if values else None
        _score(judge, answer, verdict.value, failure, extracted=verdict.label, is_valid=is_valid)
    elif method.shape == JudgedUnit.CRITERION:
        # A share of the rest would reward an answer whose hard criteria happened to fail.
        met = f"{sum(values):g} of {len(values)} criteria met."
        _score(judge, answer, None if failure else fmean(values), failure or met)
    else:
        shares = [_vote(judge, method, answer, rival, verdicts) for rival in rivals]
        if method.is_relative:
            rewards = [method.reward(share) for share in shares if share is not None]
            _score(judge, answer, None if failure else fmean(rewards), failure)


def _score(judge: Judge, answer: Answer, value: float | None, reason: str, **more: Any) -> None:
    slot = {name: getattr(answer, name) for name in _SLOT}
    found = {"value": value, "reason": reason, **more}
    Score.objects.update_or_create(source_id=judge.source_id, **slot, defaults=found)


def _vote(
    judge: Judge, method: Method, answer: Answer, rival: Answer, verdicts: dict[str, Verdict]
) -> float | None:
    """The answer's share of the win, if both orders have a verdict."""
    # Sides mean nothing once both orders are in, and must not look as if they did.
    a, b = sorted((answer, rival), key=lambda one: text_digest([one.pk, answer.pk + rival.pk]))
    first, swapped = (verdicts[Ask(*order).key].value for order in ((a.pk, b.pk), (b.pk, a.pk)))
    if first is None or swapped is None:
        return None
    share = method.settle(first, swapped, Case(a.trace, b.trace))
    vote = _new_vote(
        judge,
        share,
        key=f"{BOTH_ORDERS}{a.pk}-{b.pk}",
        prompt_id=a.prompt_id,
        contestant_a_id=a.contestant_id,
        contestant_b_id=b.contestant_id,
        answer_a=a,
        answer_b=b,
        is_blind=not (a.names_author or b.names_author),
    )
    Vote.objects.bulk_create([vote], ignore_conflicts=True)
    return share if a == answer else 1 - share


def _new_vote(judge: Judge, share: float, **fields: Any) -> Vote:
    return Vote(
        arena_id=judge.source.arena_id,
        source_id=judge.source_id,
        outcome=Outcome.A if share > 0.5 else Outcome.B if share < 0.5 else Outcome.TIE,
        share_a=None if share in (0, 0.5, 1) else share,
        time=timezone.now(),
        **fields,
    )


@transaction.atomic
def update_panel(panel: Judge, method: Method) -> None:
    """Add the panel's votes and scores, wherever every member has given theirs."""
    lock_arena(panel.source.arena)
    sources = list(panel.members.values_list("source", flat=True))
    votes = Vote.objects.filter(source__in=sources, load=None)
    votes = votes.exclude(key__in=panel.source.votes.values("key"))
    shares = defaultdict[tuple[Any, ...], list[float]](list)
    for outcome, share, *pair in votes.values_list("outcome", "share_a", *_PAIR):
        usual = {Outcome.A: 1, Outcome.B: 0}.get(outcome, 0.5)
        shares[tuple(pair)].append(usual if share is None else share)
    new = (
        _new_vote(panel, _panel_share(each, method), **dict(zip(_PAIR, pair, strict=True)))
        for pair, each in shares.items()
        if len(each) == len(sources)
    )
    Vote.objects.bulk_create(new, LOOKUP_SIZE, ignore_conflicts=True)
    _convene_scores(panel, sources)


def _panel_share(shares: Sequence[float], method: Method) -> float:
    """The side that more members prefer wins. A reward is their mean."""
    mean = fmean(shares)
    return mean if method.is_relative or mean == 0.5 else float(mean > 0.5)


def _convene_scores(panel: Judge, sources: list[int]) -> None:
    values = defaultdict[tuple[Any, ...], list[float | None]](list)
    for value, *slot in Score.objects.filter(source__in=sources).values_list("value", *_SLOT):
        values[tuple(slot)].append(value)
    known, changed = set(panel.source.scores.values_list("value", *_SLOT)), []
    for key, each in values.items():
        given = [one for one in each if one is not None]
        mean = fmean(given) if len(given) == len(sources) else None
        if len(each) == len(sources) and (mean, *key) not in known:
            reason = "A member of the panel failed." * (mean is None)
            fields = dict(zip(_SLOT, key, strict=True))
            changed.append(Score(source_id=panel.source_id, value=mean, reason=reason, **fields))
    Score.objects.bulk_create(
        changed,
        LOOKUP_SIZE,
        update_conflicts=True,
        unique_fields=["source", "prompt", "contestant", "sample"],
        update_fields=["value", "reason"],
    )
