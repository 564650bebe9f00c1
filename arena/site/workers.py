"""Celery workers as threads: one per queue, so that no job delays a board, and the sweep.

The threads are daemons and are never joined. Stopping in mid-task is safe, since every task
is delivered again by the sweep, and it makes Ctrl-C immediate.
"""

import logging
import threading
import time
from collections.abc import Sequence
from importlib import import_module

from celery import current_app
from celery.signals import task_postrun, task_prerun
from django.db import close_old_connections

from arena.actions.analyses import wake_analyses
from arena.actions.boards import wake_boards
from arena.actions.health import record_heartbeat
from arena.actions.hosts import agree_on_key
from arena.actions.jobs import wake_jobs
from arena.actions.live.outcomes import fail_lapsed_exchanges
from arena.actions.live.running import under_way
from arena.actions.variants import wake_variants
from arena.errors import UserError
from arena.queries.health import QUEUES
from arena.site.celery import make_app
from arena.site.memory import MemoryReturner
from arena.site.outages import outage_cause

logger = logging.getLogger(__name__)
SWEEP_SECONDS = 1
HEARTBEAT_SECONDS = 15
RESTART_SECONDS = 5
_busy: set[str] = set()  # the names of the threads that are in a task


def start_workers(queues: Sequence[str] = QUEUES) -> None:
    import_module("choix")  # now, so that the first vote does not wait a second for it
    task_prerun.connect(_begin_task, weak=False)
    task_postrun.connect(_end_task, weak=False)
    for queue in queues:
        threading.Thread(target=_work, args=[queue], name=_thread_of(queue), daemon=True).start()
    threading.Thread(target=_keep_beating, args=[queues], name="heartbeat", daemon=True).start()


def start_sweep() -> None:
    threading.Thread(target=_sweep, name="sweep", daemon=True).start()


def beat(queues: Sequence[str]) -> None:
    """An idle worker shows that it lives by running a task. Its process vouches for one that
    cannot be asked, because it is in a long task or the broker is down."""
    for queue in queues:
        if _thread_of(queue) in _busy or not _ask_for_heartbeat(queue):
            record_heartbeat(queue)


def _ask_for_heartbeat(queue: str) -> bool:
    try:
        current_app.send_task("arena.heartbeat", [queue], queue=queue, ignore_result=True)
    except Exception:  # each broker has errors of its own
        return False
    return True


def _keep_beating(queues: Sequence[str]) -> None:
    while True:
        try:
            close_old_connections()
            beat(queues)
            agree_on_key()  # a restore empties its mark
        except UserError as error:
            logger.error("%s", error)
        except Exception as error:
            _log_failure("The heartbeat", error)
        time.sleep(HEARTBEAT_SECONDS)


def _log_failure(what: str, error: Exception) -> None:
    if cause := outage_cause(error):
        logger.warning("%s waits for the database: %s", what, cause)
    else:
        logger.error("%s failed", what, exc_info=error)


def _thread_of(queue: str) -> str:
    return f"worker-{queue}"


def _begin_task(**_: object) -> None:
    _busy.add(threading.current_thread().name)
    close_old_connections()


def _end_task(**_: object) -> None:
    _busy.discard(threading.current_thread().name)


def _work(queue: str) -> None:
    while True:
        # An app each, because the choice of queues is kept on the app.
        app = make_app()
        try:
            app.WorkController(
                hostname=f"{queue}@pairena",
                queues=[queue],
                pool_cls="solo",
                concurrency=1,
                use_eventloop=False,  # there is only one per process
                without_heartbeat=True,
                without_mingle=True,
                without_gossip=True,
            ).start()
        except Exception:
            logger.exception("The %s worker stopped", queue)
        time.sleep(RESTART_SECONDS)


def _sweep() -> None:
    memory = MemoryReturner()
    while True:
        memory.observe(under_way())
        try:
            close_old_connections()
            wake_boards()
            wake_variants()
            wake_analyses()
            wake_jobs()
            fail_lapsed_exchanges()
        except Exception as error:
            _log_failure("The sweep", error)
            time.sleep(RESTART_SECONDS)
        time.sleep(SWEEP_SECONDS)
