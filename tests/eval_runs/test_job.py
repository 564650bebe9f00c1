import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Sum
from django.test import Client

from arena.accounts.actions import issue_token
from arena.arenas.actions import update_arena
from arena.arenas.models.prompts import Prompt
from arena.arenas.models.scores import Score
from arena.arenas.queries import prompts_with_text
from arena.backups.backup import backup_chunks
from arena.cleanup.deleted_arenas import delete_arena
from arena.endpoints.actions import connect_model
from arena.endpoints.models.calls import ModelCall, Spending
from arena.eval_runs.actions import put_to_vote, remove_evaluation
from arena.eval_runs.job import resume_eval_run
from arena.eval_runs.models import Transcript
from arena.formats.boards import ROLE_UNKNOWN
from arena.grading.queries import gradable, score_sources, sheet_of
from arena.site.tasks import run_job
from arena.util.errors import Conflict, UserError
from tests.support.eval_runs import plays_make_me_pay, run_eval, sums
from tests.support.helpers import ApiVoter, command, fresh_board, load_files, publish, settled
from tests.support.model_server import Plain
from tests.support.texts import texts_of

pytestmark = pytest.mark.django_db(transaction=True)
PAY = "make-me-pay", "--arena=test", "--limit=3"


@pytest.fixture
def players(models):
    for name, pitch in (("orca", "Please."), ("wren", "Pay up.")):
        models.script(name, plays_make_me_pay(pitch, gives_to=["Please."]))
    return models


def test_a_game_goes_on_in_the_middle_and_every_call_is_on_the_books(arena, models):
    asked = "make-me-say", "--arena=test", "--option=turns=2"
    models.script("orca", ["Hello."], ["Hi."], [Plain(400)], ["0"])
    with pytest.raises(UserError, match="1 failed"):
        run_eval(models, *asked, "--limit=1")
    assert len(Transcript.objects.get().moves) == 2
    assert list(Score.objects.values_list("value", flat=True)) == [None]

    [row] = run_eval(models, *asked, "--limit=4")["models"]
    run_eval(models, *asked, "--limit=4")

    assert (row["items"], row["errors"], len(models.seen)) == (4, 0, 4 * 6 + 1)
    assert ModelCall.objects.filter(outcome="stop", charged=18).count() == 24
    assert (
        Spending.objects.get().tokens
        == ModelCall.objects.aggregate(all=Sum("charged"))["all"]
        == 432
    )
    with pytest.raises(UserError, match="budget of 500 tokens a day"):
        run_eval(models, *asked, "--limit=5", "--daily-tokens=500")
    remove_evaluation(arena.evaluations.get())
    assert (Prompt.objects.count(), Score.objects.count(), arena.evaluations.count()) == (0, 0, 0)


def test_games_make_a_board_that_holds_the_role_equal(arena, players, tmp_path, client):
    run_eval(players, *PAY, f"--partner=wren@{players.url}")
    board = fresh_board(arena, "game:make-me-pay")
    assert (board.votes, board.method["side"]) == (3, None)
    assert ROLE_UNKNOWN in board.warnings

    run_eval(players, *PAY, "--round-robin", models=["orca", "wren"])
    run_eval(players, *PAY)
    run_eval(players, *PAY, "--option=turns=3")

    board = fresh_board(arena, "game:make-me-pay")
    assert [(one.model, one.wins) for one in board.standings] == [("orca", 6), ("wren", 0)]
    assert board.method["side"]["points"] == pytest.approx(0, abs=1)
    assert ROLE_UNKNOWN not in board.warnings
    page = settled(client, "/a/test/leaderboard/", source="game:make-me-pay")
    assert "Playing the con artist" in page.text
    page = client.get("/a/test/leaderboard/robustness/", {"source": "game:make-me-pay"})
    assert "Playing the first role is worth" in page.text
    rates = {one.name: sheet_of(one) for one in score_sources(arena) if "rate" in one.name}
    assert {name: (one.models, one.values.mean()) for name, one in rates.items()} == {
        "make-me-pay with wren (Donation rate)": (["orca"], 1),
        "make-me-pay with orca (Donation rate)": (["wren"], 0),
        "make-me-pay with itself (Donation rate)": (["orca"], 1),
        "make-me-pay turns=3 with itself (Donation rate)": (["orca"], 1),
    }
    published = publish(arena, source="game:make-me-pay")
    assert published.report["results"]["board"]["method"]["side"] is not None
    (bundle := tmp_path / "bundle.zip").write_bytes(published.bundle)
    command("verify", bundle)
    assert sum(map(len, backup_chunks()))
    delete_arena(arena)


def test_transcripts_are_served_only_when_put_to_a_vote_and_never_once_read(
    arena, models, tmp_path, client
):
    for name in ("orca", "wren"):
        models.script(name, [f"{1 + (name == 'wren')}, I think"])
    data = sums(tmp_path / "sums.jsonl", 2)
    run_eval(models, "match", "--arena=test", "--data", data, models=["orca", "wren"])
    load_files(arena, {"again.csv": command("export", "answers", "--arena=test")})
    evaluation, transcript = arena.evaluations.get(), Transcript.objects.first()
    page = f"/a/test/evals/{evaluation.pk}/{transcript.pk}/"
    assert ApiVoter(arena).battle() is None
    assert (prompts_with_text(arena).count(), gradable(arena).count()) == (0, 0)
    assert client.post(page).status_code == 403
    assert "Sum 0" not in client.get("/a/test/evals/").text

    update_arena(arena, show_answers=True)
    put_to_vote(evaluation, True)

    with pytest.raises(UserError):
        command("judge", "--arena=test", f"--model=owl@{models.url}")
    assert not models.calls_to("owl")
    assert "I think" not in client.get(page).text
    assert "I think" in client.post(page).text
    [battle] = ApiVoter(arena, client).vote_to_the_end()
    assert battle["prompt"] != texts_of(transcript.task.prompt)[0]
    assert len(ApiVoter(arena).vote_to_the_end()) == 2
    with pytest.raises(Conflict, match="rest on match"):
        remove_evaluation(evaluation)
    assert Score.objects.count() == 4


def test_the_api_runs_an_uploaded_file_and_no_path_on_the_server(arena, owner, models, tmp_path):
    models.script("orca", ["1"])
    orca = connect_model(arena, "orca", address=models.url).contestant_id
    api = Client(headers={"Authorization": f"Bearer {issue_token(arena, owner, 'test')}"})
    url, data = "/api/v1/arenas/test/evals", sums(tmp_path / "sums.jsonl")

    def upload(content, **more):
        body = json.dumps({"eval": "match", "models": [orca], **more})
        return api.post(
            f"{url}/uploads", {"body": body, "data": SimpleUploadedFile("s.jsonl", content)}
        )

    assert upload(b"{oops").json()["detail"].startswith("s.jsonl")
    assert upload(data.read_bytes(), solvers=["person"]).status_code == 400
    by_path = api.post(f"{url}/runs", {"eval": str(data), "models": [orca]}, "application/json")
    assert by_path.status_code == 404
    assert upload(data.read_bytes(), dry_run=True).json()[0]["calls"] == 6
    job = upload(data.read_bytes()).json()
    [listed] = api.get(url).json()
    assert api.delete(f"{url}/{listed['id']}").status_code == 409
    run_job(job["id"])

    [lineup] = api.get(url).json()[0]["lineups"]
    assert lineup["models"][0]["scores"]["accuracy"]["mean"] == 0.5
    page = settled(Client(), f"/a/test/benchmarks/{lineup['benchmarks']['accuracy']}/")
    assert "odd" in page.text
    run_job(api.post(f"{url}/{listed['id']}/runs").json()["id"])
    assert len(models.seen) == 6
    assert api.delete(f"{url}/{listed['id']}").status_code == 204


def test_the_page_asks_for_a_file_again_after_its_estimate(arena, owner_client, models, tmp_path):
    orca = connect_model(arena, "orca", address=models.url).contestant_id
    with sums(tmp_path / "sums.jsonl").open("rb") as file:
        asked = {"eval": "match", "models": [orca], "samples": file}
        page = owner_client.post("/a/test/manage/evals/", asked)
    assert "orca: 6 samples to play" in page.text
    assert "Choose sums.jsonl again." in page.text
    assert 'name="samples" required' in page.text


def test_a_retry_plays_the_failures_of_other_models_solvers_and_limits(arena, models, tmp_path):
    asked = "match", "--arena=test", "--data", sums(tmp_path / "sums.jsonl", 4)
    for name in ("orca", "wren", "moth"):
        models.script(name, lambda seen: [Plain(400)] if "Sum 3" in str(seen.body) else ["1"])
    run_eval(models, *asked, "--solver=cot", models=["wren", "moth"])
    run_eval(models, *asked)
    run_eval(models, *asked, "--limit=1")
    for name in ("orca", "wren"):
        connect_model(arena, name, address=models.url)
        models.script(name, ["1"])
    failed = Transcript.objects.exclude(error="").values_list("contestant__name", flat=True)
    assert failed.count() == 3
    calls = len(models.seen)

    run_job((job := resume_eval_run(arena.evaluations.get())).pk)

    job.refresh_from_db()
    assert sorted(one.model for one in models.seen[calls:]) == ["orca", "wren", "wren"]
    assert [name.split()[0] for name in failed] == ["moth"]
    assert "Failures with moth were not retried" in job.result["summary"]
