from django.utils import timezone

from arena.models import Heartbeat


def record_heartbeat(queue: str) -> None:
    Heartbeat.objects.update_or_create(queue=queue, defaults={"seen_at": timezone.now()})
