from dataclasses import dataclass
from datetime import datetime

from django.db import DatabaseError
from django.db.models import Max, Min
from django.utils import timezone

from arena.models import Heartbeat, Snapshot
from arena.queries.boards import stale_boards

# The sweep asks for a heartbeat far more often; a long refit may hold one up.
WORKER_SILENCE_SECONDS = 120


@dataclass(frozen=True)
class Health:
    ok: bool
    database: str
    worker: str = "unknown"
    worker_seen_seconds: float | None = None
    board_age_seconds: float | None = None  # of the newest snapshot
    board_lag_seconds: float | None = None  # of the oldest change that waits for a refit


def health() -> Health:
    try:
        seen = _age(Heartbeat.objects.aggregate(at=Max("seen_at"))["at"])
        newest = Snapshot.objects.order_by("pk").values_list("created_at", flat=True).last()
        waiting = stale_boards().aggregate(at=Min("woken_at"))["at"]
    except DatabaseError:
        return Health(ok=False, database="down")
    alive = seen is not None and seen < WORKER_SILENCE_SECONDS
    return Health(alive, "ok", "ok" if alive else "silent", seen, _age(newest), _age(waiting) or 0)


def _age(moment: datetime | None) -> float | None:
    return None if moment is None else round((timezone.now() - moment).total_seconds(), 1)
