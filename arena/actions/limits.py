"""Rate limits. The counters live in the cache, so an outage lifts the limits and loses nothing."""

import logging

from django.core.cache import cache
from redis import RedisError

from arena.errors import TooFast
from arena.models.secrets import secret_digest

logger = logging.getLogger(__name__)
WINDOW_SECONDS = 60


def spend_allowance(what: str, per_minute: int, *who: object) -> None:
    """Count one use against each of `who`, in a minute that starts at their first."""
    for one in who if per_minute else ():
        key = f"limit:{secret_digest(f'{what}:{one}')}"
        try:
            used = 1 if cache.add(key, 1, WINDOW_SECONDS) else cache.incr(key)
        except (ValueError, RedisError) as error:  # ValueError: the minute has just ended
            logger.info("A rate limit was not counted: %s", error)
            return
        if used > per_minute:
            raise TooFast(f"That is over the limit of {per_minute} {what} a minute. Wait a little.")
