"""The job that measures a rubric's actionability."""

from dataclasses import fields
from typing import Any

from django.db import transaction

from arena.arenas.items import shared_item_of
from arena.arenas.models.prompts import Prompt
from arena.endpoints.models.calls import ModelCall
from arena.endpoints.models.endpoints import Endpoint
from arena.endpoints.runner import ModelRun
from arena.evals.rubrics.actionability import Attempt, try_criterion
from arena.evals.rubrics.lists import StepFailed
from arena.jobs.actions import Lease
from arena.rubrics.actions import locked
from arena.rubrics.models import ActionabilityTrial, Criterion, Rubric
from arena.rubrics.plan import untried
from arena.rubrics.qualities import trials_of
from arena.text.printable import storable


def try_criteria(
    lease: Lease, rubric: Rubric, writer: Endpoint, checker: Endpoint
) -> dict[str, Any]:
    waiting = untried(rubric, rubric.tried_with)
    prompts = list(waiting)[: lease.job.arguments["most_prompts"]]
    run = ModelRun(lease, ModelCall.Purpose.RUBRIC)
    models = run.model(writer, as_contestant=True), run.model(checker)

    async def try_prompt(prompt: Prompt) -> bool:
        """All its criteria are tried on the same first answer."""
        attempts, went_well = await run.in_database(_attempts, rubric, prompt), True
        item = await run.in_database(shared_item_of, prompt)
        answer = next((one.answer for one in attempts.values() if one.answer), "")
        for criterion in waiting[prompt]:
            attempt, error = attempts.get(criterion.pk, Attempt()), ""
            attempt.answer = answer
            try:
                await try_criterion(*models, item, criterion.text, attempt)
            except StepFailed as failure:
                error, went_well = str(failure), False
            finally:
                await run.in_database(_keep, rubric, prompt, criterion, attempt, error)
            if not (answer := attempt.answer):
                break
        return went_well

    result = run.run("Trying criteria", prompts, try_prompt)
    revised = trials_of(rubric).exclude(is_mended=None)
    mended = revised.filter(is_mended=True).count()
    outcome = f"Revising met {mended:,} of the {revised.count():,} criteria that were missed."
    return result | {"outcome": outcome if revised.exists() else "Nothing has been revised."}


def _attempts(rubric: Rubric, prompt: Prompt) -> dict[int, Attempt]:
    names = [one.name for one in fields(Attempt)]
    rows = trials_of(rubric).filter(prompt=prompt).values_list("criterion", *names)
    return {criterion: Attempt(*steps) for criterion, *steps in rows}


@transaction.atomic
def _keep(
    rubric: Rubric, prompt: Prompt, criterion: Criterion, attempt: Attempt, error: str
) -> None:
    locked(rubric)
    if (attempt.answer or error) and Prompt.objects.filter(pk=prompt.pk).exists():
        texts = {"answer": attempt.answer, "revision": attempt.revision, "error": error}
        ActionabilityTrial.objects.update_or_create(
            criterion=criterion,
            prompt=prompt,
            tried_with=rubric.tried_with,
            defaults=vars(attempt) | {name: storable(text) for name, text in texts.items()},
        )
