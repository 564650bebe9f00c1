import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from arena.arenas.models.loads import RefusedRow
from arena.arenas.models.prompts import Answer
from arena.arenas.models.votes import Vote
from arena.imports import uploads
from arena.jobs.models import Job
from arena.site import tasks
from tests.support.helpers import csv_rows
from tests.support.texts import texts_of

MANAGE = "/a/test/manage/"
VOTES = b"model_a,model_b,winner\nP,Q,tie\nP,Q,<b>draw?\nP,Q,a"


@pytest.fixture
def post(owner_client):
    def post(path, **data):
        """Sends a form, does the worker's part, and gives the page that it leads to."""
        response = owner_client.post(MANAGE + path, data)
        for job in Job.objects.filter(state="queued"):
            tasks.run_job(job.pk)
        return owner_client.get(response["Location"]) if "Location" in response else response

    return post


def preview(post, content):
    page = post("upload/", preview=1, files=SimpleUploadedFile("file.csv", content))
    return page, f"loads/{page.context['job'].pk}/"


def test_a_preview_loads_nothing_until_it_is_confirmed_once(post, owner_client):
    page, job = preview(post, VOTES)
    bad = csv_rows(owner_client.get(f"{MANAGE}{job}bad-rows.csv").getvalue().decode("utf-8-sig"))

    assert "Row 3: the winner &#x27;&lt;b&gt;draw?" in page.text
    assert [(row["bad_row_number"], row["winner"]) for row in bad] == [("3", "<b>draw?")]
    assert Vote.objects.count() == 0
    assert "2 votes added; 1 bad row refused" in post(f"{job}decide/", load=1, skip_bad_rows=1).text
    assert post(f"{job}decide/", load=1).status_code == 409
    assert "Removed 2 votes" in post(f"loads/{Job.objects.latest('pk').pk}/undo/").text


def test_bad_rows_are_skipped_only_when_asked(post):
    _, job = preview(post, VOTES)

    assert "Nothing was loaded" in post(f"{job}decide/", load=1).text
    assert Vote.objects.count() == 0


def test_an_unknown_file_gets_a_proposal_that_can_be_changed(post):
    page, job = preview(post, b'"Question, in full",LLM,Reply\nWhy?,P,<i>007')
    [table] = page.context["tables"]

    assert [use for _, use in table["uses"]] == ["", "model", "answer"]
    assert "&lt;i&gt;007" in page.text
    again = post(f"{job}decide/", column=table["columns"], use=["prompt", "model", "answer"])
    post(f"loads/{again.context['job'].pk}/decide/", load=1)
    assert list(texts_of(Answer.objects.get())) == ["<i>007"]


@pytest.mark.parametrize(("use", "model"), [("model", "Online-B"), ("system", "wmt")])
def test_a_column_called_system_is_asked_about(post, use, model):
    file = SimpleUploadedFile("wmt.csv", b"system,prompt,answer\nOnline-B,Why?,So.")
    page = post("upload/", files=[file], preview=1)
    [table] = page.context["tables"]
    assert "may be the model or its system prompt" in page.text

    job = f"loads/{page.context['job'].pk}/"
    again = post(f"{job}decide/", column=table["columns"], use=[use, "", ""])
    post(f"loads/{again.context['job'].pk}/decide/", load=1)

    assert Answer.objects.get().contestant.name == model


def test_a_dropped_folder_is_read_as_a_folder_and_stays_in_its_place(post):
    def send(*paths):
        files = [SimpleUploadedFile("x", b"prompt,answer\nWhy?,So.") for _ in paths]
        return post("upload/", files=files, paths=json.dumps(paths))

    send("run/P/answers.csv", "run/Q/answers.csv")

    assert sorted(Answer.objects.values_list("contestant__name", flat=True)) == ["P", "Q"]
    assert {send(path).status_code for path in ("run/../../x", "/etc/x", "a//b")} == {400}


def test_a_preview_is_kept_for_a_day_or_until_discarded(post, monkeypatch):
    for _ in range(3):
        _, job = preview(post, VOTES)
    old, fresh, dropped = Job.objects.order_by("pk")
    Job.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=2))
    monkeypatch.setattr(uploads, "UNCLAIMED_SECONDS", -1)

    post(f"{job}decide/", discard=1)
    uploads.discard_stray_uploads()

    assert [uploads.is_awaiting(one) for one in (old, fresh, dropped)] == [False, True, False]
    assert RefusedRow.objects.get().job == fresh


def test_the_export_page_gives_a_file_that_excel_reads_as_unicode(stocked, owner_client):
    assert "6 answers" in owner_client.get(f"{MANAGE}export/").text

    response = owner_client.get(f"{MANAGE}export/download/?table=answers&format=csv")

    assert response["Content-Disposition"] == 'attachment; filename="test-answers.csv"'
    assert response.getvalue().startswith(b"\xef\xbb\xbfmodel,")
