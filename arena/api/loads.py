from typing import Any

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile

from arena.actions.loads import LoadRequest
from arena.actions.uploads import queue_upload
from arena.api.access import Token, ownership_of, refusals
from arena.formats.reader import parse_column_map
from arena.models import Job
from arena.queries.jobs import job_in

router = Router(tags=["Managing"], auth=Token())
REFUSALS = refusals(400, 401, 403, 404, 413)


class LoadOptions(Schema):
    map: list[str] = Field([], description="FIELD=COLUMN pairs.")
    model: str = ""
    prompt_set: str = ""
    source: str = ""
    dry_run: bool = False


class JobOut(Schema):
    id: int
    state: Job.State
    stage: str
    done: int
    total: int | None
    result: dict[str, Any]
    error: str


@router.post("/arenas/{slug:slug}/loads", response={202: JobOut, **REFUSALS}, url_name="loads")
def load_files(
    request: HttpRequest, slug: str, files: File[list[UploadedFile]], options: Form[LoadOptions]
) -> Any:
    """Start loading files of prompts, answers or votes. The options are those of `pairena load`."""
    owner = ownership_of(request)
    asked = LoadRequest([], parse_column_map(options.map), **options.model_dump(exclude={"map"}))
    return Status(202, queue_upload(owner.arena, files, asked, owner.user))


@router.get(
    "/arenas/{slug:slug}/jobs/{int:job}", response={200: JobOut, **REFUSALS}, url_name="job"
)
def follow_a_job(request: HttpRequest, slug: str, job: int) -> Job:
    return job_in(ownership_of(request).arena, job)
