import logging
import time
from functools import cached_property
from typing import Any, cast

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

logger = logging.getLogger(__name__)
RETRY_SECONDS = 5
# In one step, or a counter that ended just as it was raised would be made anew and never end.
_RAISE = "return redis.call('exists', KEYS[1]) == 1 and redis.call('incrby', KEYS[1], ARGV[1])"


class _Counting(RedisCache):
    def incr(self, key: Any, delta: int = 1, version: int | None = None) -> int:
        count = self._client.eval(_RAISE, 1, self.make_and_validate_key(key, version), delta)
        if count is None:
            raise ValueError(f"Key {key!r} not found.")
        return int(count)

    @cached_property
    def _client(self) -> Any:
        """Django would make one for each call, which takes longer than the call."""
        return cast(Any, self)._cache.get_client(write=True)


def _or_in_memory(method: str) -> Any:
    def call(self: "RedisOrMemory", *arguments: Any, **options: Any) -> Any:
        if time.monotonic() >= RedisOrMemory.retry_at:
            try:
                return getattr(_Counting, method)(self, *arguments, **options)
            except RedisError as error:
                logger.info("Counting in memory, as Redis failed: %s", error)
                RedisOrMemory.retry_at = time.monotonic() + RETRY_SECONDS
        return getattr(self.memory, method)(*arguments, **options)

    return call


class RedisOrMemory(_Counting):
    """While Redis is down, each process counts for itself, so that no limit is lifted."""

    # Shared by the threads' instances. Asking a frozen Redis every time would slow each vote.
    retry_at = 0.0
    memory = LocMemCache("without-redis", {"OPTIONS": {"MAX_ENTRIES": 100_000}})

    add = _or_in_memory("add")
    get = _or_in_memory("get")
    set = _or_in_memory("set")
    incr = _or_in_memory("incr")
    touch = _or_in_memory("touch")
    delete = _or_in_memory("delete")
