"""When a second thread helps, and when it gets in the way."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

# Below this many models, numpy's and scipy's thread pools only get in each other's way.
MANY_MODELS = 500
MANY_VOTES = 200_000


@contextmanager
def side_by_side(votes: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` for jobs that each read every vote. numpy, pandas and Arrow release the GIL."""
    with ThreadPoolExecutor(2) as threads:
        yield threads.map if votes >= MANY_VOTES else map


def threads_for(models: int) -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = (
        nullcontext() if models >= MANY_MODELS else _pools().limit(limits=1, user_api="blas")
    )
    return limit


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
