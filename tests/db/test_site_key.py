import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from arena.accounts.actions import shared_first_admin_invite
from arena.accounts.queries import invite_by_secret
from arena.arenas.models.accounts import Invite, User
from arena.arenas.models.prompts import Answer
from arena.backups.backup import backup_chunks
from arena.db import site_key
from arena.db.models import UploadPart
from arena.imports import upload_parts, uploads
from arena.imports.job import LoadRequest
from arena.site import tasks
from arena.util.errors import Conflict, NotFound


@pytest.fixture(autouse=True)
def move_to(monkeypatch, tmp_path):
    """Hosts as on PostgreSQL, whichever database the tests use."""
    for module in (site_key, upload_parts, uploads):
        monkeypatch.setattr(module, "hosts_may_differ", lambda: True)
    monkeypatch.setattr(upload_parts, "PART_BYTES", 7)

    def move_to(host):
        (tmp_path / host).mkdir()
        monkeypatch.setenv("ARENA_HOME", str(tmp_path / host))

    return move_to


def send(arena, options):
    texts = {
        "run/P/answers.csv": "prompt,answer\nWhy?,日本語",
        "run/Q/answers.csv": "prompt,answer\nWhy?,So",
    }
    files = [SimpleUploadedFile("x", text.encode()) for text in texts.values()]
    return uploads.queue_upload(arena, files, options, None, list(texts))


def test_a_folder_is_previewed_and_loaded_by_hosts_that_share_no_disk(arena, move_to, tmp_path):
    move_to("web")
    preview = send(arena, uploads.as_preview(LoadRequest([])))
    move_to("worker")
    tasks.run_job(preview.pk)
    move_to("other web")
    preview.refresh_from_db()
    job = uploads.confirm_preview(preview, LoadRequest([]), False, None)
    assert max(len(part.content) for part in UploadPart.objects.all()) == 7
    move_to("other worker")
    tasks.run_job(job.pk)

    assert {one.contestant.name: one.messages[0].text for one in Answer.objects.all()} == {
        "P": "日本語",
        "Q": "So",
    }
    assert (UploadPart.objects.count(), list(tmp_path.glob("*/uploads/*"))) == (0, [])


def test_an_empty_file_arrives_as_one(arena):
    job = uploads.queue_upload(arena, [SimpleUploadedFile("x.csv", b"")], LoadRequest([]), None)

    tasks.run_job(job.pk)

    job.refresh_from_db()
    assert job.error == "x.csv: there are no rows to read."


@pytest.mark.django_db(transaction=True)
def test_a_backup_has_no_waiting_upload_and_no_mark_of_the_key(arena):
    send(arena, LoadRequest([]))
    site_key.agree_on_key()

    names = zipfile.ZipFile(io.BytesIO(b"".join(backup_chunks()))).namelist()

    assert "tables/arena_job.jsonl" in names
    assert [name for name in names if "uploadpart" in name or "keymark" in name] == []


def test_another_secret_key_is_refused_unless_it_is_meant(db, settings, monkeypatch):
    monkeypatch.setenv("ARENA_SECRET_KEY", str(settings.SECRET_KEY))
    site_key.agree_on_key()
    site_key.agree_on_key()
    settings.SECRET_KEY = "another"

    with pytest.raises(Conflict, match="same ARENA_SECRET_KEY"):
        site_key.agree_on_key()
    assert "different secret key" in site_key.key_problem()
    site_key.agree_on_key(replace=True)
    assert site_key.key_problem() == ""


def test_all_processes_give_one_set_up_link_until_it_is_old_or_there_is_an_admin(db):
    first = shared_first_admin_invite()
    assert shared_first_admin_invite() == first
    assert invite_by_secret(first).arena is None

    Invite.objects.update(expires_at="2000-01-01T00:00Z")
    assert invite_by_secret(shared_first_admin_invite())
    with pytest.raises(NotFound):
        invite_by_secret(first)
    User.objects.create_superuser("ada")
    assert (shared_first_admin_invite(), Invite.objects.count()) == (None, 0)
