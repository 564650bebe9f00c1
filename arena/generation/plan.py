"""What is left for `generate` to do, and what it should cost."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from arena.arenas.models.arenas import Arena
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.prompts import Answer
from arena.arenas.queries import prompts_with_text
from arena.endpoints.models.endpoints import Endpoint
from arena.endpoints.usage import call_stats, calls_of
from arena.evals.estimates import RunEstimate, describe_cost
from arena.generation.models import PartialAnswer
from arena.generation.scripts import scripts_of
from arena.providers.records import likely_input_tokens, likely_tokens
from arena.util.numbers import count_of

# Taken for an answer's length until a model has written some.
USUAL_ANSWER_TOKENS = 400


class Plan:
    """The prompts of an arena that models can be asked."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self._left_out = 0
        self._sizes: dict[int, list[int]] = {}  # the tokens in each request, by the prompt's id
        for pk, script in scripts_of(prompts_with_text(arena)):
            if script is None:
                self._left_out += 1
            else:
                self._sizes[pk] = [likely_input_tokens(request) for request in script.requests]

    @property
    def note(self) -> str:
        """Which prompts no model is asked, if there are any."""
        if not self._left_out:
            return ""
        return (
            f"{count_of(self._left_out, 'prompt is', 'prompts are')} left out, because the user "
            "said different things to each model, and so there is no one conversation to replay."
        )

    def prompts_left(self, model: Contestant, only_failed: bool = False) -> list[int]:
        if not model.pk:
            return list(self._sizes)
        own = {"prompt": OuterRef("pk"), "contestant": model.pk}
        answered = Answer.objects.visible().filter(is_withdrawn=False, **own)
        prompts = prompts_with_text(self.arena).filter(~Exists(answered))
        if only_failed:
            prompts = prompts.filter(Exists(PartialAnswer.objects.filter(**own).exclude(error="")))
        return [pk for pk in prompts.values_list("pk", flat=True) if pk in self._sizes]

    def estimates(
        self, endpoints: Sequence[Endpoint], only_failed: bool = False
    ) -> list[RunEstimate]:
        """Estimate what each endpoint has left to answer."""
        estimates = []
        for endpoint in endpoints:
            left = self.prompts_left(endpoint.contestant, only_failed)
            estimates.append(_estimate(endpoint, [self._sizes[pk] for pk in left]))
        return estimates


def _estimate(endpoint: Endpoint, prompts: list[list[int]]) -> RunEstimate:
    """`prompts` has the tokens in each request of each prompt."""
    model = endpoint.contestant
    stats = call_stats(model, calls_of(model)) if model.pk else None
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
