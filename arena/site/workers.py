"""Celery workers as threads: one per queue, so that no job delays a board, and the sweep.

The threads are daemons and are never joined. Stopping in mid-task is safe, since every task
is delivered again by the sweep, and it makes Ctrl-C immediate.
"""

import logging
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from itertools import count

from celery.signals import task_prerun
from django.db import close_old_connections

from arena.actions.analyses import wake_analyses
from arena.actions.boards import wake_boards
from arena.actions.events import enqueue
from arena.actions.jobs import wake_jobs
from arena.actions.live.outcomes import fail_lapsed_exchanges
from arena.actions.live.running import under_way
from arena.actions.variants import wake_variants
from arena.site.celery import make_app
from arena.site.memory import MemoryReturner

logger = logging.getLogger(__name__)
QUEUES = ("refits", "variants", "analyses", "jobs", "models")
SWEEP_SECONDS = 1
SWEEPS_PER_HEARTBEAT = 15
RESTART_SECONDS = 5


def start_workers(queues: Sequence[str] = QUEUES) -> None:
    import_module("choix")  # now, so that the first vote does not wait a second for it
    task_prerun.connect(_renew_connection, weak=False)
    for queue in queues:
        threading.Thread(target=_work, args=[queue], name=f"worker-{queue}", daemon=True).start()


def start_sweep() -> None:
    threading.Thread(target=_sweep, name="sweep", daemon=True).start()


def _renew_connection(**_: object) -> None:
    close_old_connections()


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
    for number in count():
        memory.observe(under_way())
        try:
            close_old_connections()
            if number % SWEEPS_PER_HEARTBEAT == 0:
                enqueue("arena.heartbeat")
            wake_boards()
            wake_variants()
            wake_analyses()
            wake_jobs()
            fail_lapsed_exchanges()
        except Exception:
            logger.exception("The sweep failed")
            time.sleep(RESTART_SECONDS)
        time.sleep(SWEEP_SECONDS)
