"""What is left for `generate` to do, and what it should cost."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from arena.arenas.models.arenas import Arena
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.queries import prompts_with_text
from arena.endpoints.models.endpoints import Endpoint
from arena.endpoints.usage import call_stats, calls_of
from arena.evals.estimates import RunEstimate, describe_cost
from arena.generation.models import PartialAnswer
from arena.messages.items import questions_of
from arena.providers.records import likely_tokens
from arena.util.numbers import count_of

# Taken for an answer's length until a model has written some.
USUAL_ANSWER_TOKENS = 400


def unanswered(arena: Arena, contestant: Contestant, only_failed: bool = False) -> QuerySet[Prompt]:
    own = {"prompt": OuterRef("pk"), "contestant": contestant.pk}
    answered = Answer.objects.visible().filter(is_withdrawn=False, **own)
    prompts = prompts_with_text(arena).filter(~Exists(answered))
    if only_failed:
        return prompts.filter(Exists(PartialAnswer.objects.filter(**own).exclude(error="")))
    return prompts


def estimates(
    arena: Arena, endpoints: Sequence[Endpoint], only_failed: bool = False
) -> list[RunEstimate]:
    """Estimate what each endpoint has left to answer."""
    if not endpoints:
        return []
    rows = prompts_with_text(arena).values_list("pk", "messages").iterator()
    sizes = {pk: list(map(likely_tokens, questions_of(item))) for pk, item in rows}
    return [_estimate(arena, endpoint, sizes, only_failed) for endpoint in endpoints]


def _estimate(
    arena: Arena, endpoint: Endpoint, sizes: dict[int, list[int]], only_failed: bool
) -> RunEstimate:
    """`sizes` has the tokens in each turn, by the prompt's id."""
    model = endpoint.contestant
    prompts, stats = list(sizes.values()), None
    if model.pk:
        ids = unanswered(arena, model, only_failed).values_list("pk", flat=True)
        prompts = [sizes[pk] for pk in ids if pk in sizes]
        stats = call_stats(model, calls_of(model))
    usual_answer = (stats and stats.output_tokens) or USUAL_ANSWER_TOKENS
    likely = _tokens(endpoint, prompts, min(usual_answer, endpoint.max_tokens))
    tokens, cost = round(sum(likely)), endpoint.cost(*likely)
    most_cost = endpoint.cost(*_tokens(endpoint, prompts, endpoint.max_tokens))
    summary = f"{model}: nothing to answer."
    if prompts:
        price = describe_cost(tokens, cost, most_cost, each="answer")
        summary = f"{model}: {count_of(len(prompts), 'prompt')}, about {price}."
    calls = sum(map(len, prompts))
    return RunEstimate(model.name, len(prompts), calls, tokens, cost, summary, most_cost)


def _tokens(endpoint: Endpoint, prompts: list[list[int]], answer: float) -> tuple[float, float]:
    """Read and written. Each turn reads all those before it again."""
    system, read = likely_tokens(endpoint.system_prompt), 0.0
    for turns in prompts:
        read += sum(system + sum(turns[: at + 1]) + at * answer for at in range(len(turns)))
    return read, answer * sum(map(len, prompts))


def failures_of(arena: Arena) -> QuerySet[PartialAnswer]:
    same = {"prompt": OuterRef("prompt"), "contestant": OuterRef("contestant")}
    answered = Answer.objects.visible().filter(is_withdrawn=False, **same)
    failed = PartialAnswer.objects.filter(~Exists(answered), contestant__arena=arena).exclude(
        error=""
    )
    return failed.select_related("prompt", "contestant").order_by("contestant__name", "prompt")
