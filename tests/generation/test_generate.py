import time
from threading import Event

import pytest
from django.test import Client

from arena.accounts.actions import issue_token
from arena.arenas.actions import update_arena
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.prompts import Answer
from arena.endpoints.actions import connect_model
from arena.endpoints.models.calls import ModelCall, Spending
from arena.endpoints.models.endpoints import Endpoint
from arena.generation.job import create_generation, run_generation
from arena.generation.models import PartialAnswer
from arena.jobs.actions import JobStopped, cancel_job, claim
from arena.jobs.models import Job
from arena.site import tasks
from arena.util.errors import UserError
from tests.support.helpers import ApiVoter, answers_for, command, load_rows
from tests.support.live import MODELS
from tests.support.model_server import STALL, Cut, End, Plain, Think
from tests.support.texts import texts_of

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("quick_retries")]
ORCA, WREN = MODELS


def echo(seen):
    return [f"On {seen.prompt}"]


@pytest.fixture
def prompted(arena, models):
    """Five prompts, the last of two turns, and two connected models that echo."""
    rows = [{"prompt_id": f"p{number}", "prompt": f"Q{number}"} for number in range(4)]
    load_rows(arena, [*rows, {"prompt_id": "p4", "prompt": "Q4", "prompt_turns": ["Q4", "More"]}])
    for name in MODELS:
        connect_model(arena, name, address=models.url, input_price=1000, output_price=2000)
        models.script(name, echo)
    return arena


def generate(*arguments):
    return command("generate", "--arena=test", "--model", *arguments)


def test_models_answer_every_turn_once_and_voters_get_the_answers(prompted, models):
    assert ApiVoter(prompted).battle() is None

    output = generate(ORCA, f"lark@{models.url}", "--system", "Be brief.")

    assert f"{ORCA}: 5 of 5 answered; 108 tokens, $0.15." in output
    assert list(texts_of(Answer.objects.get(contestant__name=ORCA, prompt__external_id="p4"))) == [
        "On Q4",
        "On More",
    ]
    [last] = [one.body["messages"] for one in models.calls_to(ORCA) if one.prompt == "More"]
    assert [one["content"] for one in last] == ["Be brief.", "Q4", "On Q4", "More"]
    assert len(ApiVoter(prompted).vote_to_the_end()) == 5
    assert generate(ORCA, "--model", f"lark@{models.url}").count("Nothing to answer") == 2
    assert len(models.seen) == 12
    assert list(Endpoint.objects.values_list("system_prompt", flat=True)) == ["", ""]


def test_a_dry_run_estimates_the_cost_and_changes_nothing(prompted, models):
    output = generate(ORCA, f"lark@{models.url}", "--dry-run", "--max-tokens=1000")

    # Six answers of 400 tokens at $2,000 a million; 407 tokens read at $1,000.
    assert f"{ORCA}: 5 prompts, about 2,807 tokens and $5.21; $13.01 if every" in output
    assert "lark: 5 prompts, about 2,807 tokens; no price is set." in output
    assert (models.seen, Contestant.objects.count(), Job.objects.count()) == ([], 2, 1)


def test_failures_are_listed_and_retried_alone_from_the_turn_that_failed(
    prompted, models, owner_client
):
    faults = {"Q1": [Plain(400, {"error": "<b>Too long"})], "Q2": [], "More": ["Half", 0.05, Cut()]}
    models.script(ORCA, lambda seen: faults.get(seen.prompt, echo(seen)))

    with pytest.raises(UserError, match="3 answers are missing"):
        generate(ORCA)

    assert Answer.objects.count() == 2
    page = owner_client.get("/a/test/manage/generate/").text
    assert all(one in page for one in ("3 failures", "&lt;b&gt;Too long", "Turn 2: The connection"))
    load_rows(prompted, [{"prompt_id": "new", "prompt": "Never tried"}])
    models.seen.clear()
    models.script(ORCA, echo)
    owner_client.post("/a/test/manage/generate/", {"only_failed": ""})
    tasks.run_model_job(Job.objects.latest("pk").pk)
    assert sorted(one.prompt for one in models.seen) == ["More", "Q1", "Q2"]
    assert (Answer.objects.count(), PartialAnswer.objects.count()) == (5, 0)


def test_an_answer_at_the_token_limit_is_kept_and_voters_are_told(prompted, models):
    models.script(ORCA, [Think("Hm."), "Half", End("length")])

    assert "5 of 5 answered, 5 cut off" in generate(*MODELS)

    battle = ApiVoter(prompted).battle()
    assert battle["endings"][0] == {
        "a" if battle["a"] == "Half" else "b": "Cut off at the token limit"
    }


def test_calls_run_at_once_up_to_the_models_limit(prompted, models):
    three = Event()

    def once_three_are_in(_):
        if len(models.seen) == 3:
            three.set()
        return [three, 0.3, "Done."]

    models.script(ORCA, once_three_are_in)
    generate(ORCA, "--concurrency=3", "--timeout=10")

    assert models.seen[3].at - models.seen[2].at >= 0.3


def test_a_job_keeps_to_the_calls_a_minute(prompted, models):
    start = time.monotonic()
    generate(ORCA, "--requests-per-minute=600")

    assert all(one.at - start >= 0.1 * number for number, one in enumerate(models.seen))


def test_a_wrong_key_stops_that_model_at_once_and_not_the_other(prompted, models):
    models.script(ORCA, [Plain(401)])

    with pytest.raises(UserError, match="5 answers are missing"):
        generate(*MODELS, "--concurrency=1")

    summaries = [one["summary"] for one in Job.objects.latest("pk").result["models"]]
    assert "0 of 5 answered, 1 failed, 4 not tried" in summaries[0]
    assert "Check the key" in summaries[0]
    assert summaries[1].startswith("5 of 5")


def test_an_anthropic_account_with_no_credit_is_asked_once(prompted, models):
    connect_model(prompted, ORCA, provider="anthropic", address=models.root, key="k")
    said = {"type": "invalid_request_error", "message": "Your credit balance is too low to access"}
    models.script(ORCA, [Plain(400, {"type": "error", "error": said})])

    with pytest.raises(UserError, match="5 answers are missing"):
        generate(ORCA, "--concurrency=1")

    assert len(models.seen) == 1


def test_a_job_uses_the_budget_as_far_as_it_goes_and_no_further(prompted, models, owner_client):
    update_arena(prompted, daily_tokens=1030)
    assert "which will stop the run" in owner_client.get("/a/test/manage/generate/").text

    with pytest.raises(UserError, match="answers are missing"):
        generate(ORCA, "--max-tokens=835")

    assert Spending.objects.get().tokens == 36
    assert "budget of 1,030 tokens" in Job.objects.latest("pk").result["models"][0]["summary"]


def test_cancelling_hangs_up_and_keeps_what_was_finished(prompted, models):
    models.script(ORCA, lambda seen: echo(seen) if seen.prompt == "Q0" else [STALL])
    job = create_generation(prompted, [Endpoint.objects.get(contestant__name=ORCA)])
    other = create_generation(prompted, list(Endpoint.objects.all()))
    lease = claim(job.pk, lambda _stage, done, _total: done and cancel_job(job))
    assert claim(other.pk) is None

    with pytest.raises(JobStopped):
        run_generation(lease)

    assert list(texts_of(Answer.objects.get())) == ["On Q0"]
    assert set(ModelCall.objects.values_list("outcome", flat=True)) == {"stop", "cancelled"}


def test_undoing_loads_leaves_what_was_paid_for(arena, models):
    load_rows(arena, answers_for([ORCA], 2))
    connect_model(arena, ORCA, address=models.url)
    generate(f"lark@{models.url}")

    command("undo", "--arena=test")

    assert [str(one.prompt) for one in Answer.objects.order_by("prompt")] == [
        "Question 0",
        "Question 1",
    ]
    assert Endpoint.objects.get().contestant.name == ORCA


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            ["lark"],
            "this arena has orca-7b, wren-2. For an OpenAI-compatible server, write NAME@URL",
        ),
        (["m@http://user:hunter2@127.0.0.1/v1"], "cannot hold a password"),
        (["m@ftp://127.0.0.1"], "An address looks like"),
        ([ORCA, "--key-variable=UNSET_KEY"], "no key in UNSET_KEY"),
        ([ORCA, "--concurrency=0"], "concurrency must be from 1 to 256"),
        ([ORCA, "--temperature=nan"], "temperature must be from 0 to 2"),
        ([ORCA, '--extra={"n": 5}'], "'n' cannot be a further field"),
        ([ORCA, '--extra={"best_of": 5}'], "'best_of' cannot be a further field"),
    ],
)
def test_a_mistake_is_named_before_any_call(prompted, models, arguments, words):
    with pytest.raises(UserError, match=words):
        generate(*arguments)

    assert models.seen == []


def test_connect_saves_and_tests_a_model(models):
    output = command("connect", f"lark@{models.url}/chat/completions", "--arena=new", "--model=m")

    assert "lark answered 'Here is an answer.'" in output
    assert (models.seen[0].model, Endpoint.objects.get().address) == ("m", models.url)
    with pytest.raises(UserError, match="no prompts"):
        command("generate", "--arena=new", "--model=lark")
    models.script("m", [Plain(404)])
    with pytest.raises(UserError, match=r"Its test failed\. HTTP 404"):
        command("connect", "lark", "--arena=new")


def test_a_mistyped_name_leaves_no_model_behind(prompted, models):
    models.script("typo", [Plain(404)])

    with pytest.raises(UserError, match="5 answers are missing"):
        generate(f"typo@{models.url}")

    assert Contestant.objects.count() == 2


def test_a_job_that_another_worker_takes_over_counts_both_attempts(prompted, models):
    models.script(ORCA, lambda seen: echo(seen) if seen.prompt == "Q0" else [STALL])
    job = create_generation(prompted, [Endpoint.objects.get(contestant__name=ORCA)])
    lapse = Job.objects.filter(pk=job.pk)
    with pytest.raises(JobStopped):
        run_generation(
            claim(job.pk, lambda _stage, done, _total: done and lapse.update(state="queued"))
        )
    models.script(ORCA, echo)

    tasks.run_model_job(job.pk)

    assert lapse.get().result["models"][0]["summary"].startswith("5 of 5 answered; 108 tokens")


def test_a_runs_budget_is_never_passed_and_a_second_run_goes_on(prompted, models):
    with pytest.raises(UserError, match="answers are missing"):
        generate(ORCA, "--max-tokens=835", "--budget-tokens=1030")

    [summary] = [one["summary"] for one in Job.objects.latest("pk").result["models"]]
    assert "Too little is left of the budget of 1,030 tokens" in summary
    assert Spending.objects.get().tokens == 18 * len(models.seen) == 36
    generate(ORCA)
    assert (Answer.objects.count(), len(models.seen)) == (5, 6)


def test_the_command_refuses_a_bad_budget_even_in_a_dry_run(prompted, models):
    with pytest.raises(UserError, match="above zero"):
        generate(ORCA, "--budget-tokens=0", "--dry-run")
    with pytest.raises(UserError, match="lark has no price"):
        generate(f"lark@{models.url}", "--budget=1")

    assert not Job.objects.filter(kind="generate").exists()


@pytest.mark.parametrize("way", ["page", "api"])
def test_the_page_and_the_api_take_a_budget(prompted, models, owner, owner_client, way):
    def start(**budget):
        asked = {"models": [Contestant.objects.get(name=ORCA).pk], **budget}
        if way == "page":
            return owner_client.post("/a/test/manage/generate/", asked, follow=True).text
        api = Client(headers={"Authorization": f"Bearer {issue_token(prompted, owner, 'a')}"})
        return api.post("/api/v1/arenas/test/generations", asked, "application/json").text

    assert "above zero" in start(budget_dollars=-1)
    start(budget_dollars=0.5)
    job = Job.objects.get(kind="generate")
    tasks.run_model_job(job.pk)

    job.refresh_from_db()
    assert "budget of $0.50" in job.result["models"][0]["summary"]
    assert models.seen == []


def test_a_job_that_was_stored_without_a_budget_runs(prompted):
    endpoint = Endpoint.objects.get(contestant__name=ORCA)
    job = create_generation(prompted, [endpoint])
    job.arguments = {"models": [endpoint.contestant_id], "only_failed": False}
    job.save()

    tasks.run_model_job(job.pk)

    assert Answer.objects.count() == 5


def test_a_refused_temperature_is_a_failure_and_is_not_left_out(prompted, models):
    models.script(ORCA, [Plain(400, {"error": "Unsupported parameter: temperature"})])

    with pytest.raises(UserError, match="5 answers are missing"):
        generate(ORCA, "--temperature=0.5")

    assert [one.body["temperature"] for one in models.seen] == [0.5] * 5
