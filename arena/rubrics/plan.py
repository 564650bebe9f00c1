"""What is left for a model to do on a rubric, and what it should cost."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from arena.arenas.models.arenas import Arena
from arena.arenas.models.prompts import Prompt
from arena.arenas.queries import prompts_with_text
from arena.endpoints.daily_budgets import TokensNeeded
from arena.endpoints.models.endpoints import Endpoint
from arena.evals.estimates import RunEstimate, describe_cost
from arena.evals.rubrics.criteria import SourceLink
from arena.evals.rubrics.documents import Document
from arena.evals.rubrics.evalagent import DOCUMENTS_KEPT
from arena.evals.rubrics.prompts import instruction_of
from arena.evals.rubrics.writing import WritingRecipe
from arena.generation.plan import USUAL_ANSWER_TOKENS
from arena.jobs.models import Job
from arena.jobs.queries import jobs_of
from arena.providers.records import likely_tokens
from arena.rubrics.criteria import criteria_by_prompt
from arena.rubrics.job_kinds import RUBRIC
from arena.rubrics.models import ActionabilityTrial, Criterion, Rubric, RubricGeneration
from arena.rubrics.prompts import prompts_covered
from arena.rubrics.qualities import trials_of
from arena.util.numbers import count_of

# Of one check: the request around the texts, and the reply.
CHECK_TOKENS, VERDICT_TOKENS = 150, 120
LIKELY_UNMET = 0.3


def unwritten(arena: Arena, rubric: Rubric | None, method: str) -> QuerySet[Prompt]:
    """With no rubric, every prompt."""
    done = RubricGeneration.objects.filter(rubric=rubric, method=method, error="")
    return prompts_with_text(arena).exclude(pk__in=done.values("prompt"))


def writing_estimate(
    prompts: Iterable[Prompt],
    recipe: WritingRecipe,
    endpoint: Endpoint,
    documents: int,
    is_on_web: bool,
) -> RunEstimate:
    sizes = [likely_tokens(instruction_of(one.messages)) for one in prompts]
    work = recipe.usual_work(DOCUMENTS_KEPT if is_on_web else min(documents, DOCUMENTS_KEPT))
    read = work.readings * sum(sizes) + work.other_input * len(sizes)
    written = min(work.output, work.calls * endpoint.max_tokens) * len(sizes)
    calls = round(work.calls * len(sizes))
    tokens = round(read + written)
    return _estimate(
        endpoint.contestant.name, len(sizes), calls, tokens, endpoint.cost(read, written)
    )


def trial_name(writer: Endpoint, checker: Endpoint) -> str:
    names = writer.contestant.name, checker.contestant.name
    return names[0] if names[0] == names[1] else "{}, checked by {}".format(*names)


def untried(rubric: Rubric, tried_with: str) -> dict[Prompt, list[Criterion]]:
    trials = ActionabilityTrial.objects.filter(criterion__rubric=rubric, tried_with=tried_with)
    done = defaultdict[int, set[int]](set)
    finished = trials.filter(Q(was_met=True) | Q(is_mended__isnull=False))
    for prompt, criterion in finished.values_list("prompt", "criterion"):
        done[prompt].add(criterion)
    criteria_for = criteria_by_prompt(rubric)
    waiting = {
        prompt: [one for one in criteria_for(prompt.pk) if one.pk not in done[prompt.pk]]
        for prompt in prompts_covered(rubric)
    }
    return {prompt: criteria for prompt, criteria in waiting.items() if criteria}


def trying_estimate(
    rubric: Rubric, writer: Endpoint, checker: Endpoint, most_prompts: int | None = None
) -> tuple[RunEstimate, TokensNeeded]:
    """Return one estimate for both models, and each one's share of its tokens."""
    waiting = list(untried(rubric, trial_name(writer, checker)).items())[:most_prompts]
    answer = min(USUAL_ANSWER_TOKENS, writer.max_tokens)
    asked = answers = checked = checks = 0.0
    for prompt, criteria in waiting:
        size = likely_tokens(instruction_of(prompt.messages))
        revisions = LIKELY_UNMET * len(criteria)
        asked, answers = asked + size + revisions * (size + answer), answers + 1 + revisions
        checks += len(criteria) + revisions
        checked += (len(criteria) + revisions) * (size + answer + CHECK_TOKENS)
    writing, checking = (asked, answers * answer), (checked, checks * VERDICT_TOKENS)
    first, second = writer.cost(*writing), checker.cost(*checking)
    cost = None if first is None or second is None else first + second
    calls, tokens = round(answers + checks), round(sum(writing + checking))
    needs = [(writer, round(sum(writing))), (checker, round(sum(checking)))]
    return _estimate(trial_name(writer, checker), len(waiting), calls, tokens, cost), needs


def _estimate(model: str, prompts: int, calls: int, tokens: int, cost: float | None) -> RunEstimate:
    summary = "No prompt is left to do."
    if prompts:
        work = f"{count_of(prompts, 'prompt')}: about {calls:,} calls"
        summary = f"{work}, {describe_cost(tokens, cost)}."
    return RunEstimate(model, prompts, calls, tokens, cost, summary)


def documents_of(rubric: Rubric) -> list[Document]:
    return [Document(SourceLink(one.name), one.text) for one in rubric.guides.order_by("pk")]


def failed_draftings(rubric: Rubric) -> QuerySet[RubricGeneration]:
    return rubric.draftings.exclude(error="").select_related("prompt").order_by("prompt", "pk")


def failed_trials(rubric: Rubric) -> QuerySet[ActionabilityTrial]:
    return trials_of(rubric).exclude(error="").select_related("prompt").order_by("prompt", "pk")


def runs_of(rubric: Rubric) -> QuerySet[Job]:
    return jobs_of(rubric.arena_id, RUBRIC, rubric=rubric.pk)
