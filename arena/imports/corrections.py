"""Putting a load's corrections into effect, and taking them back. Each is part of a transaction."""

from collections import defaultdict
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from arena.arenas.exclusions import exclusions_in
from arena.arenas.models.accounts import User
from arena.arenas.models.arenas import Arena
from arena.arenas.models.exclusions import Ground
from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
from arena.arenas.models.votes import Vote
from arena.db.bulk import LOOKUP_SIZE, chunks
from arena.formats.plain import MAX_SAMPLE
from arena.imports.models import Correction
from arena.imports.outdated_results import (
    DerivedResults,
    changed_in,
    gradings_to_renew,
    missing_verdicts,
    queue_gradings,
    results_on_answers,
    results_on_prompts,
    save_missing,
    scores_of,
)
from arena.imports.removal import withdraw
from arena.imports.set_aside import set_aside
from arena.imports.writers.differences import WAITING_SAMPLE
from arena.jobs.actions import Lease
from arena.jobs.queries import active_jobs
from arena.judging.job_kinds import JUDGE
from arena.messages.serialize import from_json
from arena.moderation.exclusions import exclude, restore
from arena.util.errors import Conflict

_SIDES = (("answer_a", "contestant_a"), ("answer_b", "contestant_b"))


def corrections_of(loads: list[int]) -> QuerySet[Correction]:
    return Correction.objects.filter(load__in=loads)


def replaced_answers(corrections: QuerySet[Correction]) -> QuerySet[Answer]:
    return Answer.objects.filter(pk__in=corrections.values("answer"))


def votes_on(answers: QuerySet[Answer]) -> QuerySet[Vote]:
    """Less those of this site's judges, which go with their verdicts."""
    votes = Vote.objects.filter(Q(answer_a__in=answers) | Q(answer_b__in=answers))
    return votes.exclude(load=None, source__judge__isnull=False)


def find_bare_votes(loads: list[int]) -> None:
    """Note the earlier votes that name only the prompt and the model of a replaced answer.

    Unless another of the model's answers stays, they were cast on what is replaced.
    """
    corrections = corrections_of(loads).filter(answer__is_blank=False)
    others = Answer.objects.visible().filter(is_withdrawn=False)
    others = others.exclude(pk__in=replaced_answers(corrections_of(loads))).filter(
        prompt=OuterRef("prompt"), contestant=OuterRef("answer__contestant")
    )
    rows = corrections.filter(~Exists(others)).values_list("pk", "prompt", "answer__contestant")
    by_slot = {(prompt, model): pk for pk, prompt, model in rows}
    found = defaultdict[int, dict[str, list[int]]](dict)
    votes = Vote.objects.visible().filter(prompt__in=corrections.values("prompt"))
    for side, contestant in _SIDES:
        for pk, prompt, model in votes.filter(**{side: None}).values_list(
            "pk", "prompt", contestant
        ):
            if (prompt, model) in by_slot:
                found[by_slot[prompt, model]].setdefault(side, []).append(pk)
    changed = [Correction(pk=pk, before=sides) for pk, sides in found.items()]
    Correction.objects.bulk_update(changed, ["before"], LOOKUP_SIZE)


def count_votes(corrections: QuerySet[Correction]) -> int:
    """Count the votes on the answers that are replaced, or will be."""
    votes = set(votes_on(replaced_answers(corrections)).values_list("pk", flat=True))
    for _, _, bare in _bare_votes(corrections):
        votes.update(bare)
    return len(votes)


def _bare_votes(corrections: QuerySet[Correction]) -> list[tuple[int, str, list[int]]]:
    rows = corrections.exclude(answer=None).exclude(before={}).values_list("answer", "before")
    return [
        (answer, side, part)
        for answer, sides in rows
        for side, votes in sides.items()
        for part in chunks(votes)
    ]


def check_not_in_use(arena: Arena, loads: list[int]) -> None:
    """A study's voters must all see the same, and so must a judge throughout one run."""
    corrections = corrections_of(loads)
    answers, retold = replaced_answers(corrections), changed_in(corrections, "messages")
    used = Q(items__first__in=answers) | Q(items__second__in=answers) | Q(items__prompt__in=retold)
    study = arena.studies.filter(used, closed_at=None).first()
    if study:
        raise Conflict(
            f"The study “{study}” shows answers or prompts that this would replace. "
            "Close or delete the study first."
        )
    changes_prompts = retold.exists() or changed_in(corrections, "reference").exists()
    if changes_prompts and active_jobs().filter(arena=arena, kind=JUDGE.name).exists():
        raise Conflict(
            "A judge is at work on the prompts as they are. Wait for that, or cancel it."
        )


def apply_corrections(lease: Lease, loads: list[int], without_votes: bool) -> None:
    """Withdraw the replaced answers, and put aside all that no longer holds."""
    arena = lease.job.arena
    check_not_in_use(arena, loads)
    queue_gradings(lease, gradings_to_renew(arena, corrections_of(loads)))
    for load in Load.objects.filter(pk__in=loads).order_by("pk"):
        corrections = corrections_of([load.pk])
        if corrections.exists():
            _outdate(load, results_on_prompts(arena, corrections), {})
            _replace_answers(load, corrections.exclude(answer=None), loads)
    for load in Load.objects.filter(pk__in=loads):
        _replace_scores(load)
    if without_votes:
        leave_out_votes(arena, loads, lease.job.created_by)


def _outdate(load: Load, results: DerivedResults, successors: dict[int, int | None]) -> None:
    blanks = missing_verdicts(results.verdicts, successors)
    results.grades.delete()  # graders make them again, also after an undo
    for rows in (results.verdicts, results.votes, results.scores):
        set_aside(load, rows)
    save_missing(blanks)


def _replace_answers(load: Load, corrections: QuerySet[Correction], loads: list[int]) -> None:
    answers = replaced_answers(corrections)
    successors: dict[Any, Any] = dict(corrections.values_list("answer", "successor"))
    _outdate(load, results_on_answers(load.arena, answers), successors)
    set_aside(load, scores_of(answers))
    for answer, side, votes in _bare_votes(corrections):
        Vote.objects.filter(pk__in=votes).update(**{side: answer})
    withdraw(answers)

    # Each successor takes the number of the answer that it replaces, and so do its scores.
    slot = {f"successor__{name}": OuterRef(name) for name in ("prompt", "contestant", "sample")}
    of_score = corrections.filter(prompt=OuterRef("prompt"), **slot)
    scores = Score.objects.filter(Exists(of_score), load__in=loads)
    scores.update(sample=Subquery(of_score.values("sample")))
    number = Correction.objects.filter(successor=OuterRef("pk")).values("sample")
    Answer.objects.filter(pk__in=corrections.values("successor")).update(sample=Subquery(number))


def _replace_scores(load: Load) -> None:
    waiting = Score.objects.filter(load=load, sample__gte=WAITING_SAMPLE)
    same = waiting.filter(
        sample=OuterRef("sample") + WAITING_SAMPLE,
        **{name: OuterRef(name) for name in ("source", "prompt", "contestant")},
    )
    outdated = Score.objects.filter(prompt__in=waiting.values("prompt"))
    set_aside(load, outdated.filter(Exists(same), sample__lte=MAX_SAMPLE))
    waiting.update(sample=F("sample") - WAITING_SAMPLE)


def leave_out_votes(arena: Arena, loads: list[int], by: User | None) -> None:
    """Exclude the replaced answers, which also covers any battle on them that is still open."""
    answers = replaced_answers(corrections_of(loads))
    answers = answers.exclude(pk__in=exclusions_in(arena).exclude(answer=None).values("answer"))
    ids = list(answers.values_list("pk", flat=True))
    if ids:
        exclude(arena, (), (), by, grounds=[Ground.REPLACED], answers=ids)


def left_out_answers(arena: Arena, loads: list[int]) -> list[int]:
    excluded = exclusions_in(arena).filter(answer__in=corrections_of(loads).values("answer"))
    return list(excluded.values_list("answer", flat=True))


def count_votes_again(arena: Arena, loads: list[int], by: User | None) -> None:
    answers = left_out_answers(arena, loads)
    if answers:
        restore(arena, (), (), by, answers=answers)


def revert_corrections(lease: Lease, loads: list[int]) -> None:
    """Put the old answers and prompts back. `bring_back` then restores their results."""
    arena, corrections = lease.job.arena, corrections_of(loads)
    queue_gradings(lease, gradings_to_renew(arena, corrections))
    count_votes_again(arena, loads, lease.job.created_by)
    # A later load's votes may keep a successor in the arena, but it must not be served.
    successors = Answer.objects.filter(pk__in=corrections.values("successor"))
    for results in (results_on_answers(arena, successors), results_on_prompts(arena, corrections)):
        for rows in results.tables:
            rows.delete()
    scores_of(successors).delete()
    withdraw(successors)
    number = Correction.objects.filter(answer=OuterRef("pk"), load__in=loads).values("sample")
    replaced_answers(corrections).update(is_withdrawn=False, sample=Subquery(number))
    for _, side, votes in _bare_votes(corrections):
        Vote.objects.filter(pk__in=votes).update(**{side: None})
    for prompt, before in corrections.filter(answer=None).values_list("prompt", "before"):
        if "messages" in before:
            before["messages"] = from_json(before["messages"])
        Prompt.objects.filter(pk=prompt).update(**before)
    corrections.delete()
