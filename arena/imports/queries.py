"""Finding the jobs that load files and undo loads."""

from django.db.models import QuerySet

from arena.arenas.models.arenas import Arena
from arena.imports.job_kinds import LOAD, UNDO
from arena.jobs.models import Job
from arena.jobs.queries import active_jobs


def listed_jobs(arena: Arena) -> QuerySet[Job]:
    """Return loads and their undoing, newest first, less the previews that have been dealt with."""
    loads = arena.jobs.filter(kind__in=[LOAD.name, UNDO.name])
    return loads.exclude(result__has_key="closed").order_by("-pk")


def standing_loads(arena: Arena, file: str = "") -> QuerySet[Job]:
    """Return the loads that could be undone, oldest first; with a `file`, those that have it."""
    visible = arena.loads.filter(is_visible=True)
    if file:
        visible = visible.filter(file_name=file[-255:])
    return arena.jobs.filter(pk__in=visible.values("job")).order_by("pk")


def half_done_loads(arena: Arena) -> QuerySet[Job]:
    """Return the loads that have only hidden rows, and that no worker will go on with."""
    hidden = arena.jobs.filter(pk__in=arena.loads.filter(is_visible=False).values("job"))
    return hidden.exclude(pk__in=active_jobs().filter(is_attended=False))


def is_half_done(load_job: Job) -> bool:
    return half_done_loads(load_job.arena).filter(pk=load_job.pk).exists()
