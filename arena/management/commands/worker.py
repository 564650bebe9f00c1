import signal
import threading
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from arena.errors import UserError
from arena.management import base
from arena.site import workers


class Command(base.Command):
    help = "Run Celery workers on Redis."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queue", choices=workers.QUEUES, help="only this one; default: all")

    def handle(self, *, queue: str | None, **_: Any) -> None:
        if not settings.REDIS_URL:
            raise UserError("A separate worker needs REDIS_URL. Without it, `serve` runs its own.")
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        queues = [queue] if queue else workers.QUEUES
        workers.start_workers(queues)
        workers.start_sweep()
        self.tell(f"Working on {', '.join(queues)}. Press Ctrl-C to stop.")
        stop.wait()
