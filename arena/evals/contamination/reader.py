"""Asking a model how likely a text is, many calls at once and within a budget."""

import asyncio
import math
import time
from collections.abc import Sequence
from itertools import repeat

from arena.evals.asking import Client, Halted
from arena.evals.contamination.design import CONTEXT
from arena.evals.contamination.windows import TextWindow, text_windows
from arena.providers import (
    Fault,
    Finish,
    Message,
    NotSupported,
    Provider,
    ProviderError,
    Reply,
    TokenChance,
    Usage,
    provider_class,
)

PROVIDERS_THAT_SCORE = ("openai", "local")
PROBE = "One, two.\n"
FINGERPRINT_ITEMS = 10
# Servers round differently from one batch to the next.
SAME_MODEL_WITHIN = 0.005
_NEEDS = (
    "It needs a local Hugging Face model, or a server such as vLLM whose /completions "
    "returns the prompt's log-probabilities for `echo`."
)


class LikelihoodClient(Client):
    """Every order needs its figure, so the first call that fails for good halts the run."""

    context = CONTEXT

    async def fingerprint(self, items: Sequence[str]) -> float:
        """Checks that the model can be tested, and gives a figure by which to know it again."""
        await self.probe()
        first = next(text_windows(items[:FINGERPRINT_ITEMS], self.context))
        return await self.log_likelihood([first.text])

    async def probe(self) -> None:
        """Score a few tokens. Raises NotSupported if the model cannot, and Halted if it failed."""
        try:
            await self._chances(PROBE)
        except (NotSupported, ProviderError) as error:
            if isinstance(error, ProviderError) and error.fault != Fault.REQUEST:
                raise Halted(f"{self.name}: {error}") from None
            raise unsupported(self.name, str(error)) from None

    async def log_likelihood(self, items: Sequence[str]) -> float:
        """Of the items joined in this order."""
        windows = [TextWindow("", "".join(items))]
        if not provider_class(self.settings.provider).slides_windows:
            windows = list(text_windows(items, self.context))
        # Calls under way are paid for, so they end before any failure is raised.
        found = await asyncio.gather(*map(self._in_turn, windows), return_exceptions=True)
        for one in found:
            if isinstance(one, BaseException):
                raise one
        return math.fsum(one for one in found if isinstance(one, float))

    async def _in_turn(self, window: TextWindow) -> float:
        async with self._slots:
            try:
                if not self.halted_by:
                    return await self._counted(window)
            except (Halted, NotSupported, ProviderError) as error:
                self.halted_by = self.halted_by or self._explain(error)
            raise Halted(self.halted_by)

    async def _counted(self, window: TextWindow) -> float:
        chances = await self._chances(window.text)
        if not window.context:
            return _total(chances)
        if (boundary := _boundary(chances, window)) is not None:
            return _total(chances[boundary:])
        return _total(chances) - _total(await self._chances(window.context))

    async def _chances(self, text: str) -> list[TokenChance]:
        reply = await self._paid_call(self.settings, [Message("user", text)], 1, None)
        return reply.chances

    async def _call(
        self,
        provider: Provider,
        chat: Sequence[Message],
        limit: int,
        alternatives: int | None,
        reply: Reply,
    ) -> None:
        """The reply's `chances` are those of the text that it was given."""
        self.meter.used.calls += 1
        start = time.monotonic()
        found = await provider.log_likelihood(chat[0].text, self.context)
        reply.seconds, reply.finish = time.monotonic() - start, Finish.LENGTH
        reply.usage = Usage(len(found.logprobs) + 1, 0 if provider.slides_windows else limit)
        if not all(map(math.isfinite, found.logprobs)):
            raise ProviderError(Fault.SERVER, "It gave a log-probability that is not a number.")
        if chat[0].text == PROBE and not any(found.logprobs):
            raise NotSupported(f"{self.settings.model} scored none of the text's tokens.")
        reply.chances = list(map(TokenChance, found.tokens or repeat(""), found.logprobs))

    def _explain(self, error: Exception) -> str:
        cure = (
            f"If the model takes fewer than {self.context:,} tokens of such text, lower --context."
        )
        if isinstance(error, NotSupported):  # yet it scored the probe
            return f"{self.name} truncated or changed a text, so nothing is counted for it. {cure}"
        if isinstance(error, ProviderError):
            return f"{self.name}: {error}" + f" {cure}" * (error.fault == Fault.REQUEST)
        return str(error)


def unsupported(name: str, cause: str = "") -> NotSupported:
    said = f"The contamination test is not supported for {name}. {_NEEDS} {cause}"
    return NotSupported(said.strip())


def is_same_model(fingerprint: float, earlier: float) -> bool:
    return math.isclose(fingerprint, earlier, rel_tol=SAME_MODEL_WITHIN)


def _total(chances: Sequence[TokenChance]) -> float:
    return math.fsum(one.logprob for one in chances)


def _boundary(chances: Sequence[TokenChance], window: TextWindow) -> int | None:
    """The first token past the context, or None if the tokens' spelling does not show it.

    It is found by counting the context's last character, usually a line break. Servers' own
    offsets drift with start tokens, and with letters that take several tokens.
    """
    mark = window.context.rstrip(" \t")[-1:]
    counts, left = [one.token.count(mark) for one in chances], window.context.count(mark)
    if mark and sum(counts) == window.text.count(mark):
        for place, count in enumerate(counts, start=1):
            if (left := left - count) <= 0:
                return place
    return None
