import asyncio
from collections.abc import Awaitable
from typing import TypeVar

_Result = TypeVar("_Result")


class Watchdog:
    """A time limit that starts afresh at each sign of life. A new timer for every token would
    cost more than reading the token."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._loop = seconds, asyncio.get_running_loop()
        self._waiting: asyncio.Timeout | None = None
        self.feed()
        self._timer = self._loop.call_at(self._deadline, self._check)

    def feed(self) -> None:
        self._deadline = self._loop.time() + self._seconds

    async def watch(self, step: Awaitable[_Result]) -> _Result:
        """Raises TimeoutError. Time that passes between steps never does."""
        try:
            async with asyncio.timeout(None) as self._waiting:
                return await step
        finally:
            self._waiting = None

    def close(self) -> None:
        self._timer.cancel()

    def _check(self) -> None:
        now = self._loop.time()
        if self._waiting and now >= self._deadline:
            self._waiting.reschedule(now)
        else:
            self._timer = self._loop.call_at(max(self._deadline, now + 0.05), self._check)
