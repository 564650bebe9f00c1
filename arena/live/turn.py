"""One turn of a live battle: two calls at once, shown at one pace."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from enum import StrEnum
from typing import NamedTuple

from arena.arenas.answers import ending_of
from arena.arenas.models.arenas import Arena
from arena.arenas.models.prompts import Ending
from arena.endpoints.billing import PendingCall
from arena.live.clients import connected
from arena.live.models import Conversation, Exchange
from arena.providers import ProviderError
from arena.providers.transport import gathering
from arena.text.pacing import Pacer
from arena.text.reasoning import answer_span, span_so_far

# While nothing changes, a frame still goes out this often, for pages that have just connected.
IDLE_FRAME_SECONDS = 1
# Once the answers have stood still for this long, the voter is told that they are waiting.
STALL_SECONDS = 2
Texts = tuple[str, str]


class Wait(StrEnum):
    """What holds a turn up, in words that do not say which side."""

    START = "start"  # nothing can be shown yet
    PAUSE = "pause"  # a side has paused in mid-answer, so stopping now voids the turn


class Frame(NamedTuple):
    """All that a voter is shown of a running turn."""

    texts: Texts = ("", "")
    wait: Wait | None = None


class LiveTurn:
    def __init__(
        self,
        arena: Arena,
        conversation: Conversation,
        exchange: Exchange,
        orders: Sequence[PendingCall],
    ) -> None:
        self.arena, self.conversation, self.exchange = arena, conversation, exchange
        self.orders = orders
        self.shown = Frame()
        self.showed_reasoning = False
        self.flagged_for: list[str] = []
        self.has_failed = False  # through no fault of either model
        self._is_stopped = False
        self._has_ended = [False, False]
        self._news = asyncio.Event()
        self._has_stalled = [False, False]

    def stop(self) -> None:
        self._is_stopped = True
        self._news.set()

    async def run(
        self, show: Callable[[Frame], Awaitable[None]], pause: Callable[[], float]
    ) -> None:
        """`pause` gives the seconds between two frames."""
        calls = [asyncio.create_task(self._call(side, pause)) for side in (0, 1)]
        try:
            await self._show(show, pause)
        finally:
            for call in calls:
                call.cancel()
            await asyncio.wait(calls)
        for call in calls:
            if not call.cancelled():
                call.result()

    async def _call(self, side: int, pause: Callable[[], float]) -> None:
        order, limit = self.orders[side], max(one.endpoint.timeout for one in self.orders)
        try:
            async with connected(order.endpoint, order.endpoint.settings()) as provider:
                pieces = provider.stream(
                    order.chat, into=order.reply, max_tokens=order.max_tokens, timeout=limit
                )
                async with aclosing(pieces):
                    async for _ in pieces:
                        self._news.set()
                        if self.shown.texts[0]:  # from here on, only frames need the text
                            gathering.set(pause())
            self._has_ended[side] = True
        except ProviderError as error:
            order.error = error
        except Exception:
            self.has_failed = True
            raise
        finally:
            self._news.set()

    async def _show(
        self, show: Callable[[Frame], Awaitable[None]], pause: Callable[[], float]
    ) -> None:
        pacer = Pacer()
        sent_at = moved_at = time.monotonic()
        while not self._is_stopped and not self._is_broken:
            self._news.clear()
            texts, now = self._texts(), time.monotonic()
            before = self.shown
            if not all(map(str.startswith, texts, before.texts)):  # a marker came unannounced
                self.showed_reasoning, pacer = True, Pacer()
            if all(self._has_ended):  # there is no speed left to hide
                self.shown, self._has_stalled = Frame(texts), [False, False]
                return
            lengths = [len(text) * self.arena.stream_answers for text in texts]
            place = pacer.advance(now, lengths, self._has_ended)
            paced = texts[0][:place], texts[1][:place]
            if paced != before.texts:
                moved_at = now
            is_still = now - moved_at > STALL_SECONDS + pause()
            # The side that holds both up has nothing more to show; the other may have plenty.
            self._has_stalled = [
                is_still and not has_ended and 0 < length <= place
                for has_ended, length in zip(self._has_ended, lengths, strict=True)
            ]
            self.shown = Frame(paced, self._wait(is_still and not place))
            if self.shown != before or now - sent_at >= IDLE_FRAME_SECONDS:
                await show(self.shown)
                sent_at = now
            if place:
                await asyncio.sleep(pause())
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(sent_at + IDLE_FRAME_SECONDS - now):
                        await self._news.wait()

    def _wait(self, is_slow_to_start: bool) -> Wait | None:
        if any(self._has_stalled):
            return Wait.PAUSE
        return Wait.START if is_slow_to_start else None

    def _texts(self) -> Texts:
        return self._parts(0)[1], self._parts(1)[1]

    def _parts(self, side: int) -> tuple[str, str]:
        """Split what a side has sent into its reasoning and what can be shown of its answer."""
        order = self.orders[side]
        whole = order.reply.transcript
        if self._has_ended[side]:
            span = answer_span(whole)
        else:
            span = span_so_far(whole, order.endpoint.reasons_unmarked)
        answer = whole[span].lstrip()
        return whole[: span.stop - len(answer)], answer

    @property
    def _is_broken(self) -> bool:
        return self.has_failed or any(order.error for order in self.orders)

    def result(self) -> tuple[Exchange.State, list[str], list[str]]:
        """The state, and each side's answer and ending."""
        if self.flagged_for:
            return Exchange.State.REFUSED, ["", ""], ["", ""]
        if self._is_broken or any(self._has_stalled):
            # No vote will compare the two, so neither is cut to the other's length.
            state, kept = Exchange.State.FAILED, self._texts()
        elif all(self.shown.texts):
            state, kept = Exchange.State.DONE, self.shown.texts
        else:
            return Exchange.State.ABANDONED, ["", ""], ["", ""]
        answers, endings = [], list[str]()
        for side, shown in enumerate(kept):
            reasoning, text = self._parts(side)
            answers.append(reasoning + text[: len(shown)] if text else "")
            endings.append(self._ending(side, text, len(shown)))
        return state, answers, endings

    def _ending(self, side: int, text: str, length_kept: int) -> Ending:
        order = self.orders[side]
        if order.error or self._has_stalled[side]:
            return Ending.CUT_OFF if text else Ending.NO_ANSWER
        is_whole = self._has_ended[side] and length_kept >= len(text)
        return ending_of(order.reply.finish) if is_whole else Ending.STOPPED
