"""Who sees what a voter typed, deleting it, and reports."""

import io
import json

import pytest

from arena.arenas.actions import create_arena, update_arena
from arena.arenas.models.prompts import Prompt
from arena.arenas.models.votes import Vote
from arena.backups.backup import backup_chunks
from arena.backups.restore import restore
from arena.cleanup.deleted_arenas import delete_arena
from arena.live.models import Conversation, Exchange
from arena.voting.models.complaints import Complaint
from tests.support.helpers import (
    ApiVoter,
    answers_for,
    catch_up,
    command,
    eventually,
    fresh_board,
    load_files,
    load_rows,
    settled,
)
from tests.support.live import MODELS, Asker
from tests.support.model_server import STALL, Plain
from tests.support.whole_site import whole_site

ORCA, WREN = MODELS
SECRET = "xylophone"


def voted(live, prompt, winner=ORCA):
    asker = Asker(live)
    asker.converse(prompt)
    asker.send("vote", choice=asker.side_of(winner))
    return asker


def exported():
    lines = command("export", "votes", "--arena=test", "--format=jsonl").splitlines()
    return list(map(json.loads, lines))


def test_deleting_erases_the_text_from_every_table_and_keeps_the_vote(live, models):
    models.script(ORCA, [f"A {SECRET}!"], [Plain(400, {"error": f"Cannot read {SECRET}"})])
    asker = voted(live, f"My {SECRET}")
    asker.send("turns", prompt=f"More {SECRET}")
    asker.ended()
    asker.send("report", reason="other", note=SECRET)
    before = fresh_board(live).standings
    assert SECRET in whole_site()

    assert asker.delete().status_code == 204

    assert SECRET not in whole_site()
    assert fresh_board(live).standings == before
    assert [(one["prompt"], one["answer_a"], one["blind"]) for one in exported()] == [
        (None, None, True)
    ]
    assert asker.send("turns", prompt="Hello").status_code == 404


def test_the_same_prompt_is_one_cluster_and_each_voter_deletes_only_their_own(live):
    first, second = voted(live, SECRET), voted(live, SECRET)
    assert Prompt.objects.count() == 1

    first.delete()
    assert [one["prompt"] for one in exported()] == [None, SECRET]
    second.delete()
    assert SECRET not in whole_site()


def test_deleting_in_mid_answer_stops_the_models_and_stores_nothing(live, models):
    for name in MODELS:
        models.script(name, [SECRET, STALL])
    asker = Asker(live)
    asker.start()
    asker.shown()

    asker.delete()

    assert eventually(lambda: all(one.was_dropped for one in models.seen))
    assert eventually(lambda: not Conversation.objects.filter(calls__outcome="").exists())
    assert SECRET not in whole_site()


def test_a_voter_lists_and_deletes_their_own_conversations_and_nobody_elses(live):
    mine, theirs = voted(live, "<b>Mine"), voted(live, "Theirs")
    mine.converse("Mine too")
    page = mine.client.get("/a/test/live/conversations/").text
    assert ("&lt;b&gt;Mine" in page, "Theirs" in page) == (True, False)

    for asked, left in (({"token": theirs.token}, 3), ({"token": mine.token}, 2), ({"all": ""}, 1)):
        mine.client.post("/a/test/live/conversations/delete/", asked)
        assert Exchange.objects.count() == left
    assert theirs.read()["turns"][0]["prompt"] == "Theirs"


def test_no_public_page_battle_or_job_gets_a_voters_prompt(live, models, client):
    update_arena(live, show_answers=True)
    models.script(ORCA, [f"A {SECRET}"])
    for number in range(12):
        voted(live, f"{SECRET} {number % 2}", MODELS[number % 2])
    catch_up()
    profile = f"/a/test/leaderboard/models/{live.contestants.first().pk}/"
    paths = (profile, "/a/test/leaderboard/robustness/", "/api/v1/arenas/test/robustness")

    pages = [settled(client, path).text for path in paths] + [client.post(profile).text]

    assert all("own prompt" in page and SECRET not in page for page in pages)
    assert SECRET not in command("export", "answers", "--arena=test")
    assert ApiVoter(live).battle() is None
    load_rows(live, [{"prompt_id": "1", "prompt": f"{SECRET} 0"}])
    assert "1 prompt," in command("generate", "--arena=test", "--model", ORCA, "--dry-run")
    assert Prompt.objects.count() == 3


def test_an_export_of_live_votes_loads_again_as_nothing_new_and_rates_the_same(live, tmp_path):
    askers = [voted(live, f"Prompt {number % 3}", MODELS[number % 4 == 0]) for number in range(8)]
    askers[0].delete()
    (path := tmp_path / "votes.csv").write_text(
        command("export", "votes", "--arena=test"), newline=""
    )

    load_files(live, {"votes.csv": path.read_text()})

    assert (Vote.objects.count(), Prompt.objects.count()) == (8, 4)
    rated = json.loads(command("rate", path, "--format=json"))["standings"]
    for one, other in zip(rated, fresh_board(live).standings, strict=True):
        assert (one["rating"], one["lower"]) == pytest.approx((other.rating, other.lower))


def test_voters_prompts_stay_private_in_an_arena_that_loads_their_export(live, models, client):
    models.script(ORCA, [f"A {SECRET}"])
    copy = create_arena("copy", is_public=True, show_answers=True)
    for number in range(12):
        voted(live, f"{SECRET} {number % 2}", MODELS[number % 2])
        if number in (5, 11):  # the second load meets prompts that are there
            load_rows(copy, exported())
    catch_up()
    profile = f"/a/copy/leaderboard/models/{copy.contestants.get(name=ORCA).pk}/"
    settled(client, profile)

    page = client.post(profile).text

    assert (fresh_board(copy).votes, ApiVoter(copy).battle()) == (12, None)
    assert ("own prompt" in page, SECRET in page) == (True, False)
    assert SECRET in command("export", "votes", "--arena=copy")


def test_a_models_figures_do_not_move_until_the_battle_has_its_vote(live, client):
    voted(live, "One")
    profile = f"/a/test/leaderboard/models/{live.contestants.first().pk}/"
    asker = Asker(live)
    asker.converse("Two")
    assert "0 of 1 call<" in settled(client, profile).text

    asker.send("vote", choice="a")
    assert "0 of 2 calls<" in settled(client, profile).text


def test_live_battles_survive_a_backup_and_go_with_their_arena(live):
    asker = voted(live, "Hello")
    asker.send("report", reason="other")
    before = asker.read()

    restore(io.BytesIO(b"".join(backup_chunks())), "site.zip", replace=True)
    assert asker.read() == before
    assert asker.converse("Again")["can_vote"]

    delete_arena(live)
    assert not Conversation.objects.exists()


def test_an_owner_excludes_restores_and_erases_a_reported_battle(live, owner_client):
    asker = voted(live, f"<script>{SECRET}")
    for note in ("First", "<i>Second"):
        assert asker.send("report", reason="harmful", note=note).status_code == 204
    assert asker.send("report", reason="boring").status_code == 422
    page = owner_client.get("/a/test/manage/reports/").text
    assert f"&lt;script&gt;{SECRET}" in page
    assert "&lt;i&gt;Second" in page

    def decide(verdict):
        owner_client.post(
            f"/a/test/manage/reports/{Complaint.objects.get().pk}/", {"verdict": verdict}
        )
        return fresh_board(live).votes

    assert [decide(one) for one in ("excluded", "dismissed", "erased")] == [0, 1, 1]
    assert [(one["verdict"], one["user"]) for one in Complaint.objects.get().decisions] == [
        (verdict, "olive") for verdict in ("excluded", "dismissed", "erased")
    ]
    assert SECRET not in whole_site()
    assert "Its text has been erased" in owner_client.get("/a/test/manage/reports/").text


def test_an_uploaded_battle_can_be_reported_and_its_names_wait_for_the_vote(arena, owner_client):
    load_rows(arena, answers_for(MODELS, 1))
    voter = ApiVoter(arena)
    battle = voter.battle()

    voter.post(f"battles/{battle['token']}/report", {"reason": "broken"})

    page = owner_client.get("/a/test/manage/reports/").text
    assert ("Answer 1.0" in page, ORCA in page) == (True, False)
    voter.vote(battle)
    assert ORCA in owner_client.get("/a/test/manage/reports/").text
