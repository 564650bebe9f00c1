"""A job's work on the database, kept off the event loop that calls its models."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import connections

from arena.arenas.actions import arena_locked, lock_arena
from arena.arenas.models.arenas import Arena
from arena.endpoints import billing
from arena.endpoints.billing import PendingCall
from arena.endpoints.models.calls import ModelCall
from arena.evals.asking import Halted
from arena.util.errors import OverBudget

# A call that a daily budget refuses is tried again this often, while others are under way.
RETRY_SECONDS = 0.5
# After a batch the database rests this many times what it took, which leaves the processor to
# the calls and the write lock to voters.
REST_PER_WORK, LONGEST_REST = 4, 0.05
# It is given the latest result under each key, in a transaction that holds the arena's lock.
StoreBatch = Callable[[list[Any]], object]
_Result = TypeVar("_Result")


class WriteQueue:
    """Charges and settles a job's calls on one thread. Those that wait share a transaction.

    With `store_batch` the writes are batched: the queue rests between transactions so that more
    can gather, and it writes the job's results too. A call is still charged before it is made.
    A result is written before its item's next call, so a crash loses at most one reply for each.
    """

    def __init__(
        self, arena: Arena, purpose: ModelCall.Purpose, store_batch: StoreBatch | None = None
    ) -> None:
        self._arena = arena
        self._purpose = purpose
        self._store_batch = store_batch
        self._thread = ThreadPoolExecutor(1, "job-writes")
        self._to_charge: list[tuple[PendingCall, asyncio.Future[OverBudget | None]]] = []
        self._to_settle: list[PendingCall] = []
        self._to_store: dict[object, Any] = {}
        self._calls_under_way = 0
        self._worker: asyncio.Task[None] | None = None
        self._failure: Exception | None = None

    @property
    def is_batched(self) -> bool:
        return self._store_batch is not None

    async def in_database(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """The function runs even if the caller is cancelled, as it may store a paid answer."""
        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(function, *arguments)))

    async def charge(self, pending: PendingCall) -> None:
        """Raises Halted once no call under way can give back enough of the day's budgets."""
        while True:
            answer = asyncio.get_running_loop().create_future()
            self._to_charge.append((pending, answer))
            self._wake()
            refusal = await answer
            if refusal is None:
                return
            if not (self._calls_under_way or self._to_settle):
                raise Halted(str(refusal))
            await asyncio.sleep(RETRY_SECONDS)

    async def settle(self, pending: PendingCall) -> None:
        self._calls_under_way -= 1
        self._to_settle.append(pending)
        self._wake()

    def store(self, key: object, result: Any) -> None:
        """Queue a result for `store_batch`, in place of any that waits under the same key."""
        self._to_store[key] = result
        self._wake()

    async def drain(self) -> None:
        """Wait until everything in the queue is in the database."""
        if self._worker:
            await asyncio.wait([self._worker])

    def close(self) -> None:
        """Write whatever an interrupted event loop left in the queue, and end the thread."""
        try:
            if self._to_settle or self._to_store:
                results = list(self._to_store.values())
                self._thread.submit(self._write, self._to_settle, results, []).result()
            if self._failure:
                raise self._failure
        finally:
            self._thread.submit(connections.close_all)
            self._thread.shutdown()

    def _wake(self) -> None:
        if self._failure:
            raise self._failure
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while not self._failure and (self._to_charge or self._to_settle or self._to_store):
            start = time.monotonic()
            await self._write_waiting()
            rest = min(REST_PER_WORK * (time.monotonic() - start), LONGEST_REST)
            # Even with no rest, callers must see their refusals before the next calls are settled.
            await asyncio.sleep(rest if self.is_batched else 0)

    async def _write_waiting(self) -> None:
        to_charge, self._to_charge = self._to_charge, []
        to_settle, self._to_settle = self._to_settle, []
        to_store, self._to_store = list(self._to_store.values()), {}
        calls = [pending for pending, _ in to_charge]
        try:
            refusals = await self.in_database(self._write, to_settle, to_store, calls)
        except Exception as error:
            self._failure = error
            for _, answer in [*to_charge, *self._to_charge]:
                if not answer.done():
                    answer.set_exception(error)
            return
        for (pending, answer), refusal in zip(to_charge, refusals, strict=True):
            if not answer.done():
                self._calls_under_way += refusal is None
                answer.set_result(refusal)
            elif refusal is None:  # the run was cancelled meanwhile, so the call is never made
                self._to_settle.append(pending)

    def _write(
        self, to_settle: list[PendingCall], to_store: list[Any], to_charge: list[PendingCall]
    ) -> list[OverBudget | None]:
        with arena_locked(self._arena):
            billing.settle(self._arena, to_settle)
            if self._store_batch:
                self._store_batch(to_store)
            if not to_charge:
                return []
            arena = lock_arena(self._arena)  # read afresh, as its budget may have been raised
            return billing.charge_each(arena, self._purpose, to_charge, not self.is_batched)
