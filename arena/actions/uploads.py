"""Keeping uploaded files until a worker has loaded them."""

import shutil
import time
import uuid
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from arena.actions.jobs import create_job
from arena.actions.loads import LoadRequest
from arena.errors import UserError
from arena.home import home_path
from arena.models import Arena, Job, User

# Longer than any upload takes to be copied in before its job exists.
UNCLAIMED_SECONDS = 3600


def queue_upload(
    arena: Arena, uploads: Sequence["UploadedFile[Any]"], options: LoadRequest, by: User | None
) -> Job:
    if not uploads:
        raise UserError("Choose at least one file.")
    folder = _uploads() / uuid.uuid4().hex
    folder.mkdir(parents=True)
    files = []
    for number, upload in enumerate(uploads):
        # The browser's name for a file is only ever a label.
        path = folder / str(number)
        with path.open("wb") as copy:
            copy.writelines(upload.chunks())
        files.append((str(path), upload.name or "upload"))
    request = replace(options, files=files)
    return create_job(arena, Job.Kind.LOAD, request.title, asdict(request), by)


def discard_upload(job: Job) -> None:
    if not job.is_attended and (folder := _folder(job)).parent == _uploads():
        shutil.rmtree(folder, ignore_errors=True)


def discard_stray_uploads() -> None:
    """Remove the files of jobs that ended without a worker, such as those cancelled early."""
    old = [
        one for one in _uploads().glob("*") if time.time() - one.stat().st_mtime > UNCLAIMED_SECONDS
    ]
    active = Job.objects.filter(kind=Job.Kind.LOAD, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    for folder in set(old) - set(map(_folder, active)):
        shutil.rmtree(folder, ignore_errors=True)


def _uploads() -> Path:
    return home_path() / "uploads"


def _folder(job: Job) -> Path:
    return Path(job.arguments["files"][0][0]).parent
