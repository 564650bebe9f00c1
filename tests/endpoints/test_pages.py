import io
import zipfile

import pytest
from django.test import Client

from arena.accounts.actions import issue_token
from arena.arenas.models.accounts import User
from arena.arenas.models.prompts import Answer
from arena.backups.backup import backup_chunks
from arena.endpoints.actions import connect_model
from arena.endpoints.models.calls import ModelCall
from arena.endpoints.models.endpoints import Endpoint
from arena.jobs.models import Job
from arena.site import tasks
from tests.support.helpers import catch_up, load_rows, record, settled
from tests.support.model_server import Plain
from tests.support.texts import texts_of

KEY = "plain-words-for-a-key"
CONNECT = "/a/test/manage/models/connect/"


@pytest.fixture
def admin(arena):
    client = Client()
    client.force_login(User.objects.create_superuser("ada"))
    return client


@pytest.fixture
def fields(models):
    numbers = {"max_tokens": 100, "timeout": 5, "concurrency": 2}
    return {"name": "lark", "provider": "openai", "address": models.url, "key": KEY, **numbers}


def connection_url():
    return f"/a/test/manage/models/{Endpoint.objects.get().contestant_id}/connection/"


@pytest.mark.django_db(transaction=True)
def test_a_key_reaches_its_provider_and_no_page_log_or_backup(admin, models, fields, caplog):
    models.script("lark", ["<b>Hi"], [Plain(401, {"error": f"Wrong key: {KEY}"})])

    pages = [admin.post(CONNECT, fields | {"timeout": 0})]
    pages.append(admin.post(CONNECT, fields | {"test": ""}, follow=True))
    pages.append(admin.post(connection_url().replace("connection", "test"), follow=True))
    pages.append(admin.get(connection_url()))

    assert [one.headers["authorization"] for one in models.seen] == [f"Bearer {KEY}"] * 2
    assert "lark answered &#x27;&lt;b&gt;Hi&#x27;" in pages[1].text
    assert "Check the key. The server said: Wrong key: [key]" in pages[2].text
    backup = zipfile.ZipFile(io.BytesIO(b"".join(backup_chunks())))
    stored = "".join(backup.read(name).decode() for name in backup.namelist())
    assert models.url in stored
    assert KEY not in stored + caplog.text + "".join(one.text for one in pages)


def test_a_stored_key_is_kept_on_saving_but_never_follows_a_new_address(admin, fields):
    admin.post(CONNECT, fields)
    admin.post(connection_url(), fields | {"key": "", "temperature": 0.5})
    assert (Endpoint.objects.get().settings().key, Endpoint.objects.get().temperature) == (KEY, 0.5)

    moved = fields | {"key": "", "address": "http://127.0.0.1:9/v1"}
    assert "not sent to a new address" in admin.post(connection_url(), moved).text
    admin.post(connection_url(), moved | {"forget_key": "on"})
    assert (Endpoint.objects.get().settings().key, Endpoint.objects.get().address) == (
        "",
        moved["address"],
    )


def test_under_another_secret_key_the_page_asks_for_the_key_again(admin, fields, settings):
    admin.post(CONNECT, fields)
    settings.SECRET_KEY = "another"

    assert "Enter it again" in Endpoint.objects.get().key_problem


def test_the_usual_variable_goes_only_to_its_own_provider(arena, models, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    assert connect_model(arena, "gpt").settings().key == KEY
    assert connect_model(arena, "gpt", address=models.url).settings().key == ""
    assert connect_model(arena, "gpt", key_variable="OPENAI_API_KEY").settings().key == KEY


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"key": "", "key_variable": "DATABASE_URL"}, "needs KEY or TOKEN"),
        ({"key": "", "key_variable": "ARENA_SECRET_KEY"}, "needs KEY or TOKEN"),
        ({"address": "localhost:11434"}, "An address looks like"),
        ({"address": "http://127.0.0.1/v1?key=1"}, "cannot hold a password or a query"),
        ({"address": "http://127.0.0.1/v1?api-version=1&key=1"}, "a password or a query"),
        ({"provider": "gemini", "address": "http://127.0.0.1?api-version=1"}, "or a query"),
        ({"extra": '{"gateway": {"upstream": {"api_key": "k"}}}'}, "stored unencrypted"),
        (
            {"provider": "anthropic", "extra": '{"thinking": {"budget_tokens": 4000}}'},
            "must be above the thinking budget of 4,000",
        ),
        ({"key": "two\nlines"}, "characters that no key has"),
        ({"extra": "[1]"}, "a JSON object"),
        ({"extra": '{"generationConfig": {"maxOutputTokens": 9}}'}, "cannot be a further field"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(admin, arena, fields, change, words):
    assert words in admin.post(CONNECT, fields | change).text
    assert not arena.contestants.exists()


def test_azures_address_and_openrouters_reasoning_are_taken_as_their_makers_give_them(
    admin, arena, fields, models
):
    path = "/openai/deployments/lark/chat/completions?api-version=2025-01-01-preview"
    extra = '{"reasoning": {"max_tokens": 1024}}'

    asked = {"address": models.root + path, "extra": extra, "max_tokens": 2048, "test": ""}
    admin.post(CONNECT, fields | asked)

    [seen] = models.seen
    assert (seen.path, seen.headers["api-key"]) == (path, KEY)
    assert (seen.body["reasoning"], seen.body["max_tokens"]) == ({"max_tokens": 1024}, 2048)


def test_what_was_learnt_of_a_model_is_forgotten_when_another_takes_its_place(arena, models):
    connect_model(arena, "lark", address=models.url)
    Endpoint.objects.update(reasons_unmarked=True)

    assert connect_model(arena, "lark", timeout=9).reasons_unmarked
    assert not connect_model(arena, "lark", model="wren").reasons_unmarked


def test_an_owner_sets_how_a_model_answers_but_not_where_or_at_what_cost(
    arena, owner_client, fields
):
    connect_model(arena, "lark", KEY, address=fields["address"], daily_tokens=5)
    asked = {"address": "http://127.0.0.1:9", "daily_tokens": 10, "system_prompt": "Hi", "key": "k"}

    owner_client.post(connection_url(), fields | asked)

    endpoint = Endpoint.objects.get()
    assert (endpoint.system_prompt, endpoint.address) == ("Hi", fields["address"])
    assert (endpoint.daily_tokens, endpoint.settings().key) == (5, KEY)
    assert fields["address"] not in owner_client.get(connection_url()).text


def test_a_second_model_of_the_same_name_does_not_replace_the_first(admin, fields):
    admin.post(CONNECT, fields)

    assert "already connected" in admin.post(CONNECT, fields | {"name": "lark\u200b"}).text


@pytest.mark.django_db(transaction=True)
def test_a_token_starts_a_generation(arena, owner, models):
    load_rows(arena, [{"prompt_id": "1", "prompt": "Hello"}])
    model = connect_model(arena, "lark", address=models.url).contestant_id
    client = Client(headers={"Authorization": f"Bearer {issue_token(arena, owner, 'ci')}"})

    job = client.post("/api/v1/arenas/test/generations", {"models": [model]}, "application/json")
    tasks.run_model_job(job.json()["id"])

    assert (Job.objects.latest("pk").state, list(texts_of(Answer.objects.get()))) == (
        "done",
        ["Here is an answer."],
    )


def test_a_models_page_and_the_cost_plot_come_from_its_calls(arena, client):
    load_rows(
        arena,
        record("<b>Dear", "Cheap", 30, 10)
        + record("Cheap", "Poor", 30, 10)
        + record("Poor", "None", 1, 1),
    )
    for name, price in (("<b>Dear", 30), ("Cheap", 0), ("Poor", 3)):
        model = connect_model(arena, name, input_price=price, output_price=2 * price).contestant
        for outcome, wait in (
            ("stop", 1),
            ("length", 2),
            ("stop", 9),
            ("server", None),
            ("cancelled", 50),
        ):
            used = {"input_tokens": 100, "output_tokens": 200, "first_token_seconds": wait}
            ModelCall.objects.create(
                contestant=model, charged=0, outcome=outcome, seconds=10, **used
            )
    catch_up()

    page = settled(client, f"/a/test/leaderboard/models/{model.pk}/").text
    costs = client.get("/a/test/leaderboard/cost/")

    figures = (">200</strong>", ">$1.50<", ">2.00 s<", ">20</strong>", ">25%<", "1 of 4 calls")
    assert [one for one in figures if one not in page] == []
    assert [(one.standing.model, one.cost) for one in costs.context["frontier"]] == [
        ("Cheap", 0),
        ("<b>Dear", 15),
    ]
    assert (costs.context["others"], "<b>Dear" in costs.text) == (["None"], False)
    assert "&lt;b&gt;Dear" in client.get("/a/test/leaderboard/charts/cost.svg").text
