import pytest
from django.test import Client

from arena import tasks
from arena.actions.accounts import issue_token
from arena.actions.combinations import combine_if_due
from arena.actions.endpoints import connect_model
from arena.models import Combination, Job, Judge, Verdict, Vote
from tests.helpers import ApiVoter, answers_for, load_rows
from tests.judging import judge, prefers_lower

PAGE = "/a/test/manage/judge/"


def test_an_edited_prompt_is_checked_kept_as_a_version_and_can_be_taken_back(arena, owner_client):
    page = f"{PAGE}prompts/score/"

    refused = owner_client.post(page, {"text": "Rate {prompt} {answr}"})
    for _ in range(2):
        owner_client.post(page, {"text": "<b>Rate</b>\r\n{prompt} {answer}"})
    edited = owner_client.get(page)
    owner_client.post(page, {"reset": ""})

    assert "answr" in str(refused.context["form"].errors)
    assert "&lt;b&gt;Rate" in edited.text
    assert list(arena.judge_prompts.order_by("version").values_list("version", "is_built_in")) == [
        (1, True),
        (2, False),
        (3, True),
    ]
    assert owner_client.get(f"{PAGE}prompts/none/").status_code == 404


def test_the_form_and_the_api_estimate_refuse_and_start_alike(stocked, owner, owner_client):
    model = connect_model(stocked, "orca-7b", address="http://127.0.0.1:9").contestant_id
    api = Client(headers={"Authorization": f"Bearer {issue_token(stocked, owner, 'a')}"})
    asked = {"judges": [model], "method": "pairwise"}

    def call(**more):
        return api.post("/api/v1/arenas/test/judgings", asked | more, "application/json")

    page = owner_client.post(PAGE, asked).text
    assert "6 verdicts to ask for" in page
    assert "judges its own answers" in page
    assert call(dry_run=True).json()[0]["verdicts"] == 6
    assert "no price" in owner_client.post(PAGE, asked | {"start": "", "budget_dollars": 1}).text
    assert call(method="wb-reward").status_code == 400
    assert not Judge.objects.exists()

    assert call(limit=2).status_code == 202
    owner_client.post(PAGE, asked | {"start": "", "limit": 2})
    first, second = Job.objects.filter(kind="judge").values_list("arguments", flat=True)
    assert first == second
    assert (
        "is at work"
        in owner_client.post(f"{PAGE}{first['judge']}/", {"remove": ""}, follow=True).text
    )


@pytest.mark.django_db(transaction=True)
def test_a_judge_is_read_combined_and_removed(arena, models, owner_client, client):
    load_rows(arena, answers_for(["P", "Q"], 8))
    models.script("owl", lambda seen: ["<script>x</script>", *prefers_lower(seen)])
    judge(models)
    found, combined = Judge.objects.get(), "/api/v1/arenas/test/combined"

    assert "&lt;script&gt;x" in owner_client.get(f"{PAGE}{found.pk}/verdicts/").text
    assert "No failures" in owner_client.get(f"{PAGE}{found.pk}/failures/").text
    assert "not connected" in owner_client.post(f"{PAGE}{found.pk}/", follow=True).text
    assert client.get(combined).status_code == 404

    owner_client.post(f"{PAGE}combine/", {"source": found.source_id, "serves_sample": "on"})
    assert client.get(combined).status_code == 202
    tasks.combine(arena.pk)
    assert "No sample yet" in client.get("/a/test/judges/combined/").text
    ApiVoter(arena).vote_to_the_end()
    assert client.get(combined).json()["is_behind"]
    Combination.objects.update(due_at=arena.created_at)
    combine_if_due(arena.pk)
    assert client.get(combined).json()["people_alone"]["votes"] == 8
    assert "No judge" in client.get("/a/test/judges/combined/").text

    owner_client.post(f"{PAGE}{found.pk}/", {"remove": ""})
    assert (Verdict.objects.count(), Vote.objects.count(), arena.boards.count()) == (0, 8, 1)
    assert client.get(combined).status_code == 404
