"""Having models play an eval, as a job.

The transcripts are the job's cursor: a run plays only those with no result, from their last move.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from arena.actions.arenas import lock_arena
from arena.actions.endpoints import enrol_models
from arena.actions.eval_calls import BatchShop
from arena.actions.evals import check_idle, open_evaluation
from arena.actions.jobs import Lease, create_job
from arena.actions.sources import show_sources
from arena.actions.transcripts import Note, Records
from arena.actions.workshops import budget_arguments
from arena.errors import Conflict, UserError
from arena.evals.games.dialogue import Move
from arena.evals.runs.plans import Match, Plan, Terms
from arena.evals.runs.playing import Progress, check_solvers, left_to_play, play_match
from arena.evals.runs.reports import Report
from arena.evals.solvers.base import Solved, Solver, TaskState
from arena.models import Arena, Endpoint, Job, User
from arena.models.evals import Evaluation
from arena.queries import evals as queries
from arena.queries.contestants import contestant_in
from arena.queries.endpoints import saved_endpoints

_ONLY_ATTENDED = "A person plays at the terminal, with `pairena eval`, or on the Play page."


def create_eval_run(
    arena: Arena,
    plan: Plan,
    endpoints: Sequence[Endpoint],
    *,
    budget_tokens: int | None = None,
    budget_dollars: float | None = None,
    by: User | None = None,
    attended: bool = False,
) -> Job:
    """`endpoints` are those of the plan's models and partners. What has been played stays."""
    if plan.is_for_a_person and not attended:
        raise UserError(_ONLY_ATTENDED)
    check_solvers(plan)
    arguments = budget_arguments(endpoints, budget_tokens, budget_dollars)
    with transaction.atomic():
        lock_arena(arena)
        enrol_models(arena, endpoints)
        ids = {one.contestant.name: one.contestant.pk for one in endpoints}
        evaluation = open_evaluation(arena, plan)
        Records(evaluation, plan)  # which refuses a name that is too long
        arguments |= {"evaluation": evaluation.pk, "terms": asdict(plan.terms)}
        arguments["models"] = [ids[name] for name in plan.models]
        arguments["partners"] = [ids[name] for name in plan.partners]
        return create_job(arena, Job.Kind.EVAL, evaluation.name, arguments, by, attended)


@transaction.atomic
def resume_eval_run(evaluation: Evaluation, by: User | None = None) -> Job:
    """Its last run again, with the budget afresh."""
    arena = lock_arena(evaluation.arena)
    check_idle(evaluation)
    runs = arena.jobs.filter(kind=Job.Kind.EVAL, arguments__evaluation=evaluation.pk)
    if (last := runs.order_by("-pk").first()) is None:
        raise Conflict(f"{evaluation} has no run to go on with.")
    if plan_of(last).is_for_a_person:
        raise Conflict(_ONLY_ATTENDED)
    _saved_endpoints(last)
    return create_job(arena, Job.Kind.EVAL, evaluation.name, last.arguments, by)


def plan_of(job: Job) -> Plan:
    arena, asked = job.arena, job.arguments
    entry = queries.entry_of(queries.evaluation_in(arena, asked["evaluation"]))
    models, partners = (
        [contestant_in(arena, pk).name for pk in asked[name]] for name in ("models", "partners")
    )
    return Plan(entry, models, partners, Terms(**asked["terms"]))


def _saved_endpoints(job: Job) -> list[Endpoint]:
    ids = dict.fromkeys([*job.arguments["models"], *job.arguments["partners"]])
    return saved_endpoints(job.arena, ids)


def run_eval(
    lease: Lease, endpoints: Sequence[Endpoint] = (), person: Solver | None = None
) -> None:
    """A command passes its endpoints, which may differ from any that are saved."""
    job = lease.job
    with lease.working():
        evaluation = queries.evaluation_in(job.arena, job.arguments["evaluation"])
        records = Records(evaluation, plan := plan_of(job))
        progress = queries.progress_of(evaluation, plan)
        shop = BatchShop(lease, records.store, alone=person is not None)
        models = {
            one.contestant.name: shop.model(one, as_contestant=True)
            for one in endpoints or _saved_endpoints(job)
        }
        seated = person and _AfterWriting(person, shop)

        async def play_one(match: Match) -> bool:
            def keep(moves: list[Move]) -> None:
                shop.note(match.key, Note(match, [*moves]))

            moves = progress.pop(match.key, Progress()).moves
            played = await play_match(plan, match, models, moves, keep, seated)
            progress[match.key] = Progress([], played.result, played.error)
            shop.note(match.key, Note(match, played.moves, played))
            return played.result is not None

        left, sources = left_to_play(plan, progress), records.sources
        run = shop.run(
            "Playing", left, len(left), play_one, lambda: show_sources(job.arena, *sources)
        )
        lease.finish(_result(Report(plan, progress), evaluation, run))


def _result(report: Report, evaluation: Evaluation, run: dict[str, Any]) -> dict[str, Any]:
    summary = report.summary(run["halt"], run["paid"])
    return run | {"evaluation": evaluation.pk, "scored": report.scored, "summary": summary}


class _AfterWriting:
    """Nothing is written while a person thinks, and they may never reply."""

    def __init__(self, person: Solver, shop: BatchShop[Note]) -> None:
        self._person, self._shop = person, shop

    async def solve(self, state: TaskState) -> Solved:
        await self._shop.written()
        return await self._person.solve(state)
