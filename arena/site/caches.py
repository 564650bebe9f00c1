import logging
import time
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

logger = logging.getLogger(__name__)
RETRY_SECONDS = 5


def _or_in_memory(method: str) -> Any:
    def call(self: "RedisOrMemory", *arguments: Any, **options: Any) -> Any:
        if time.monotonic() >= RedisOrMemory.retry_at:
            try:
                return getattr(RedisCache, method)(self, *arguments, **options)
            except RedisError as error:
                logger.info("Counting in memory, as Redis failed: %s", error)
                RedisOrMemory.retry_at = time.monotonic() + RETRY_SECONDS
        return getattr(self.memory, method)(*arguments, **options)

    return call


class RedisOrMemory(RedisCache):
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
