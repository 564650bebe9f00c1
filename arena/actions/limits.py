"""Rate limits. The counters live in the cache, under digests that tell nobody who was counted."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from django.core.cache import cache

from arena.errors import TooFast
from arena.models.secrets import keyed_digest

WINDOW_SECONDS = 60


class Throttled(TooFast):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(frozen=True)
class Counter:
    """Uses within a window that starts at the first of them."""

    name: str
    seconds: int = WINDOW_SECONDS

    def count(self) -> int:
        """Returns the uses so far, with this one."""
        while True:
            with suppress(ValueError):  # there is no window yet
                return cache.incr(self._key)
            if cache.add(self._key, 1, self.seconds):
                break
        cache.set(f"{self._key}:ends", time.time() + self.seconds, self.seconds)
        return 1

    def take_back(self) -> None:
        with suppress(ValueError):
            if cache.decr(self._key) < 0:
                cache.delete(self._key)

    def seconds_left(self) -> int:
        ends: float | None = cache.get(f"{self._key}:ends")
        return self.seconds if ends is None else max(math.ceil(ends - time.time()), 1)

    @cached_property
    def _key(self) -> str:
        return f"limit:{keyed_digest(self.name)}"


def spend_allowance(what: str, per_minute: int, *who: object) -> None:
    """Count one use against each of `who`, in a minute that starts at their first."""
    for one in who if per_minute else ():
        if (counter := Counter(f"{what}:{one}")).count() > per_minute:
            message = f"That is over the limit of {per_minute} {what} a minute. Wait a little."
            raise Throttled(message, counter.seconds_left())
