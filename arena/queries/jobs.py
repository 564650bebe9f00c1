from arena.errors import NotFound
from arena.models import Arena, Job

RECENT_JOBS = 10


def job_in(arena: Arena, pk: int) -> Job:
    if job := arena.jobs.filter(pk=pk).first():
        return job
    raise NotFound("There is no such job in this arena.")


def recent_jobs(arena: Arena) -> list[Job]:
    return list(arena.jobs.order_by("-pk")[:RECENT_JOBS])
