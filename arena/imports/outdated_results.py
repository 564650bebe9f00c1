"""The grades and verdicts that corrections outdate, and making them anew."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from arena.arenas.models.arenas import Arena
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Grading, Score
from arena.arenas.models.votes import Vote
from arena.db.bulk import LOOKUP_SIZE
from arena.grading.job import run_grading
from arena.grading.job_kinds import GRADE
from arena.grading.queries import graded_here, gradings_of
from arena.imports.models import Correction
from arena.jobs.actions import Lease, claim, create_job
from arena.jobs.queries import active_jobs
from arena.judging.models import CORRECTED, Verdict
from arena.judging.plan import Ask
from arena.judging.queries import JudgeConfig, judged_here, judges_of
from arena.util.errors import UserError


@dataclass(frozen=True)
class DerivedResults:
    """What was made here of some answers or prompts."""

    grades: QuerySet[Score]
    verdicts: QuerySet[Verdict]
    votes: QuerySet[Vote]  # those that follow from the verdicts
    scores: QuerySet[Score]  # likewise

    @property
    def tables(self) -> list[QuerySet[Any]]:
        return [self.grades, self.verdicts, self.votes, self.scores]


def results_on_answers(arena: Arena, answers: QuerySet[Answer]) -> DerivedResults:
    verdicts = Verdict.objects.filter(Q(answer__in=answers) | Q(rival__in=answers))
    return DerivedResults(graded_here(answers), verdicts, *judged_here(arena, answers))


def results_on_prompts(arena: Arena, corrections: QuerySet[Correction]) -> DerivedResults:
    """A new text outdates them all, and a new reference those that used the reference."""
    retold, rekeyed = changed_in(corrections, "messages"), changed_in(corrections, "reference")
    with_reference = [one.pk for one in judges_of(arena) if JudgeConfig.of(one).uses_reference]

    def is_outdated(prompt: str, judge: str) -> Q:
        by_reference = Q(**{f"{prompt}__in": rekeyed, f"{judge}__in": with_reference})
        return Q(**{f"{prompt}__in": retold}) | by_reference

    grades = Score.objects.filter(Q(prompt__in=retold) | Q(prompt__in=rekeyed))
    is_judged = is_outdated("prompt", "source__judge") & Q(load=None, source__judge__isnull=False)
    return DerivedResults(
        grades.filter(load=None, source__grading__isnull=False),
        Verdict.objects.filter(is_outdated("answer__prompt", "judge")),
        Vote.objects.filter(is_judged),
        Score.objects.filter(is_judged),
    )


def changed_in(corrections: QuerySet[Correction], field: str) -> QuerySet[Prompt]:
    changes = corrections.filter(answer=None, before__has_key=field)
    return Prompt.objects.filter(pk__in=changes.values("prompt"))


def scores_of(answers: QuerySet[Answer]) -> QuerySet[Score]:
    same = answers.filter(**{name: OuterRef(name) for name in ("prompt", "contestant", "sample")})
    return Score.objects.filter(Exists(same), prompt__in=answers.values("prompt"))


def missing_verdicts(
    verdicts: QuerySet[Verdict], successors: dict[int, int | None]
) -> list[Verdict]:
    """Return a blank verdict for each of these, which the judge's next run will ask for."""
    blanks = []
    columns = "judge", "prompt", "answer", "rival", "criterion"
    for judge, prompt, answer, rival, criterion in verdicts.values_list(*columns):
        new_answer, new_rival = successors.get(answer, answer), successors.get(rival, rival)
        if new_answer and (new_rival or not rival):
            blank = Verdict(
                judge_id=judge,
                prompt_id=prompt,
                key=Ask(new_answer, new_rival, criterion).key,
                answer_id=new_answer,
                rival_id=new_rival,
                criterion_id=criterion,
                error=CORRECTED,
            )
            blanks.append(blank)
    return blanks


def save_missing(blanks: Iterable[Verdict]) -> None:
    Verdict.objects.bulk_create(blanks, LOOKUP_SIZE, ignore_conflicts=True)


def gradings_to_renew(arena: Arena, corrections: QuerySet[Correction]) -> list[Grading]:
    """Return those that cover a corrected prompt, or may have done until its category changed."""
    gradable = Prompt.objects.filter(pk__in=corrections.values("prompt")).exclude(reference=[])
    scopes = set(gradable.values_list("prompt_set", "category").distinct())
    has_moved = changed_in(corrections, "category").exists()
    return [
        grading
        for grading in gradings_of(arena)
        if any(
            grading.prompt_set in ("", prompt_set) and (has_moved or grading.category in ("", name))
            for prompt_set, name in scopes
        )
    ]


def queue_gradings(lease: Lease, gradings: list[Grading]) -> None:
    """Call this in the transaction that outdates their scores, so that a crash loses none."""
    job = lease.job
    for grading in gradings:
        arguments = {"grading": grading.pk, "again": False, "after": job.pk}
        create_job(job.arena, GRADE, grading.source.name, arguments, job.created_by)


def run_queued_gradings(lease: Lease) -> None:
    """A command grades at once, since there may be no worker."""
    if not lease.job.is_attended:
        return
    for job in active_jobs().filter(kind=GRADE.name, arguments__after=lease.job.pk):
        grading_lease = claim(job.pk, lease.watcher)
        if grading_lease:
            with suppress(UserError):  # its own job has the error, and the correction stands
                run_grading(grading_lease)
