import json
import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from arena.contamination.findings import benchmarks_matching
from arena.contamination.models import ContaminationTest
from arena.endpoints.actions import connect_model
from arena.endpoints.models.calls import ModelCall
from arena.evals.contamination.reader import PROBE
from arena.jobs.models import Job
from arena.messages.parts import DocumentPart, Message, TextPart
from arena.providers import NotSupported
from arena.site.tasks import run_job
from arena.util.errors import UserError
from tests.support.echoing import lines, remembering
from tests.support.eval_runs import run_eval
from tests.support.helpers import command, json_lines, load_rows, settled
from tests.support.model_server import Plain
from tests.support.stored_agents import store_prompt

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("quick_retries")]
QUESTIONS = [" ".join(random.Random(n).sample("".join(lines(99)).split(), 6)) for n in range(24)]
ITEMS = [json.dumps({"question": one}) + "\n" for one in QUESTIONS]
MANAGE, API = "/a/test/manage/contamination/", "/api/v1/arenas/test/contamination"


@pytest.fixture
def pages(arena, models):
    """Of two benchmarks, the first of which has the file's items."""
    for name, prompts in {"quiz": QUESTIONS, "other": lines(4)}.items():
        rows = [
            {"model": model, "prompt_id": f"{name}{n}", "prompt": prompt, "score": n % 2}
            for model in ("<b>owl", "wren")
            for n, prompt in enumerate(prompts)
        ]
        load_rows(arena, rows, source=name)
    models.script("owl", remembering(ITEMS))
    models.script("wren", remembering([]))
    return [
        reverse("benchmark", args=["test", arena.sources.get(name=name).pk])
        for name in ("quiz", "other")
    ]


def test_a_result_stands_beside_the_score_and_every_run_weakens_it(
    arena, pages, models, client, tmp_path
):
    (file := tmp_path / "<i>quiz.jsonl").write_text("".join(ITEMS))

    def run(*options):
        usual = "--arena=test", f"--model=owl@{models.url}", "--name=<b>owl", "--format=json"
        sizes = "--shards=4", "--permutations=3"
        return json.loads(command("contamination", file, *usual, *sizes, *options))

    models.script("owl", [Plain(404)], *[remembering(ITEMS)] * 8, [Plain(401)], remembering(ITEMS))
    with pytest.raises(NotSupported):
        run()
    with pytest.raises(UserError, match="run it again"):
        run("--concurrency=1")
    assert client.get(API).json() == []
    assert [len(one) for one in ContaminationTest.objects.get().likelihoods["shards"]] == [
        4,
        0,
        0,
        0,
    ]
    first = run()
    quiz, other = (settled(client, page).text for page in pages)

    link = reverse("contamination-test", args=["test", first["id"]])
    assert quiz.count(link) == 1
    assert quiz.index("&lt;b&gt;owl") < quiz.index(link) < quiz.index("wren")
    assert link not in other
    assert (first["verdict"], first["comparisons"]) == ("evidence", 2)
    assert run() == first
    assert ModelCall.objects.filter(purpose="contamination").count() == len(models.seen)

    rows = [{"model": "<b>owl", "prompt_id": f"quiz{n}", "score": 1} for n in range(len(ITEMS))]
    load_rows(arena, rows, source="regraded")
    regraded = reverse("benchmark", args=["test", arena.sources.get(name="regraded").pk])
    duel = reverse("benchmark-duel", args=["test", arena.sources.get(name="quiz").pk])
    assert [settled(client, page).text.count(link) for page in (regraded, duel)] == [1, 1]

    second = run("--seed=1", "--benchmark=other")
    least = min(client.get(f"{API}/{one['id']}").json()["sharded"]["p"] for one in (first, second))
    assert min(one["p_adjusted"] for one in client.get(API).json()) == 4 * least
    assert "Contamination:" in settled(client, pages[1]).text
    page = client.get(link).text
    assert page.count('class="chart"') == 2
    assert "Neither test measures" in page
    assert not any(one in page for one in ("<b>owl", "<i>", "clean", QUESTIONS[0]))
    assert "Published" in client.get(f"{link}shuffles.svg").text
    assert client.get(f"{link}other.svg").status_code == 404


def test_an_owner_sees_the_cost_and_starts_a_test_with_a_control(
    pages, arena, models, owner_client
):
    owl = connect_model(arena, "<b>owl", address=models.url, model="owl")
    wren = connect_model(arena, "wren", address=models.url)
    models.script("owl", remembering(items := lines(24, seed=5)))

    def post(button, **changes):
        asked = {"model": owl.contestant_id, "control": wren.contestant_id, "seed": 0, button: ""}
        asked |= {"file": SimpleUploadedFile("words.txt", "".join(items).encode())}
        asked |= {"context": 2048, "shards": 4, "permutations": 3}
        return owner_client.post(MANAGE, asked | changes, follow=True).text

    assert "20 orders to score" in post("estimate")
    assert "from 2 to 12 shards" in post("start", shards=13)
    assert "another model" in post("start", control=owl.contestant_id)
    assert "above zero" in post("estimate", budget_tokens=-1)
    assert {one.body["prompt"] for one in models.seen} == {PROBE}
    assert ModelCall.objects.count() == len(models.seen)
    connect_model(arena, "wren", daily_tokens=100)
    assert "budget of 100 tokens a day, which will stop" in post("estimate")
    connect_model(arena, "wren", daily_tokens=None)
    models.script("wren", [Plain(404)], remembering([]))
    refused = post("estimate")
    assert ("not supported for wren" in refused, "orders to score" in refused) == (True, False)
    post("start")
    run_job(Job.objects.get(kind="contamination").pk)

    [listed] = owner_client.get(API).json()
    report = owner_client.get(f"{API}/{listed['id']}").json()
    assert (listed["verdict"], listed["comparisons"], listed["benchmarks"]) == ("evidence", 2, [])
    assert [(one["model"], one["is_flagged"]) for one in report["controls"]] == [("wren", False)]
    assert not any("words.txt" in settled(owner_client, page).text for page in pages)
    assert "Evidence, with a corrected p" in owner_client.get(MANAGE).text
    assert "words.txt" in owner_client.get("/a/test/contamination/").text
    arena.delete()
    assert not ContaminationTest.objects.exists()


def test_a_result_stands_beside_an_evals_latest_score(arena, models, client, tmp_path):
    data, file = tmp_path / "eval.jsonl", tmp_path / "quiz.jsonl"
    data.write_text(json_lines({"input": one, "ideal": "1"} for one in QUESTIONS))
    file.write_text("".join(ITEMS))
    models.script("owl", ["1"])
    for count in (2, len(ITEMS)):
        run_eval(
            models, "match", "--arena=test", "--data", data, f"--limit={count}", models=["owl"]
        )
        assert f'<td class="number">{count}</td>' in client.get("/a/test/evals/").text
    models.script("owl", remembering(ITEMS))

    sizes = "--shards=4", "--permutations=3"
    command("contamination", file, "--arena=test", f"--model=owl@{models.url}", *sizes)

    assert "Contamination:" in client.get("/a/test/evals/").text


def test_a_benchmark_is_known_by_its_documents_and_not_by_its_system_prompt(arena):
    passage, rules = "The river floods the valley in every spring.", "Always answer in one word."
    item = Message("system", rules), Message("user", [DocumentPart(passage), TextPart("When?")])
    store_prompt(arena, item, external_id="1")
    load_rows(arena, [{"model": "P", "prompt_id": "1", "score": 1}])

    assert len(benchmarks_matching(arena, [f"{passage} When?"])) == 1
    assert benchmarks_matching(arena, [rules]) == []
