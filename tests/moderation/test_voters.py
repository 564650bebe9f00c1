import json
import random
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse

from arena.accounts import actions as accounts
from arena.arenas.actions import create_arena, update_arena
from arena.arenas.models.accounts import User
from arena.arenas.models.exclusions import ExclusionDecision
from arena.arenas.models.prompts import LIVE_PROMPT_SET
from arena.arenas.models.votes import Vote
from arena.imports.undo import create_undo, run_undo
from arena.jobs.actions import run_in_foreground
from arena.messages.parts import DocumentPart, Message, TextPart
from arena.moderation import exclusions
from arena.moderation.screening import screen_now
from arena.moderation.voters import askings
from arena.text.repeats import repeated_prompts
from arena.voting.models.battles import Battle
from tests.support.helpers import (
    ApiVoter,
    answers_for,
    command,
    csv_rows,
    fresh_board,
    load_files,
    load_rows,
    record,
    settled,
)
from tests.support.stored_agents import store_prompt

PAGE, DECIDE = (reverse(name, args=["test"]) for name in ("voters", "decide-voters"))
MODELS = "PQRS"


def rigged_votes():
    """Thirty people prefer P to Q to R to S. One more picks S whenever it is there."""
    rng, rows = random.Random(0), []
    for voter, count in [*((f"honest-{n}", 30) for n in range(30)), ("<b>pusher", 120)]:
        for _ in range(count):
            a, b = rng.sample(MODELS, 2)
            a_wins = (a < b) == (rng.random() < 0.8)
            if "pusher" in voter and "S" in (a, b):
                a_wins = a == "S"
            row = {"model_a": a, "model_b": b, "winner": "model_a" if a_wins else "model_b"}
            rows.append(row | {"voter": voter, "prompt_id": rng.randrange(200)})
    return rows


@pytest.fixture
def rigged(arena):
    load_rows(arena, rigged_votes())
    return arena


def ratings_of(arena):
    return {one.model: one.rating for one in fresh_board(arena).standings}


def test_a_flag_changes_no_board_until_an_owner_excludes_and_a_restore_undoes_that(
    rigged, owner_client
):
    before = ratings_of(rigged)
    assert owner_client.get(PAGE).status_code == 202
    page = settled(owner_client, PAGE)
    [flag] = page.context["page"]
    assert (flag["kind"], flag["model"], flag["names"]) == ("pushes", "S", ["<b>pusher"])
    assert "<b>pusher" not in page.text
    assert ratings_of(rigged) == before

    owner_client.post(DECIDE, {"subject": flag["subject"], "note": "Works for S"})

    after, shown = ratings_of(rigged), page.context["standings"]
    assert {one["model"]: one["rating"] for one in shown} == pytest.approx(before)
    assert {one["model"]: one["without"]["rating"] for one in shown} == pytest.approx(after)
    assert flag["effect"] == {"model": "S", "points": pytest.approx(after["S"] - before["S"])}
    assert after["S"] < before["S"] - 30
    assert (Vote.objects.count(), Vote.objects.filter(is_excluded=True).count()) == (1020, 0)
    assert settled(owner_client, PAGE).context["page"][0]["is_excluded"]

    owner_client.post(DECIDE, {"reverse": ExclusionDecision.objects.get().pk})

    assert ratings_of(rigged) == before
    assert list(
        ExclusionDecision.objects.order_by("pk").values_list("excludes", "by", "note", "grounds")
    ) == [
        (True, "olive", "Works for S", ["pushes"]),
        (False, "olive", "", []),
    ]
    assert [names for _, names in owner_client.get(PAGE).context["decisions"]] == [
        ["<b>pusher"]
    ] * 2


def test_an_export_marks_excluded_voters_so_that_rate_gives_the_same_board(rigged, tmp_path):
    exclusions.exclude(rigged, [rigged.voters.get(imported_name="<b>pusher").pk], [], None)
    command("export", "votes", "--arena", "test", "--output", path := tmp_path / "votes.csv")

    rated = json.loads(command("rate", path, "--format", "json"))

    assert rated == fresh_board(rigged).as_dict()
    assert "120 votes are left out: excluded." in rated["warnings"]


def test_an_exclusion_covers_later_votes_and_a_restore_leaves_other_exclusions(stocked):
    voter = ApiVoter(stocked)
    voter.vote(voter.battle())
    Vote.objects.update(is_excluded=True)  # as after a report
    exclusions.exclude(stocked, ids := [stocked.voters.get().pk], [], None)

    assert len(voter.vote_to_the_end()) == 2
    assert fresh_board(stocked).votes == 0
    exclusions.restore(stocked, ids, [], None)
    assert fresh_board(stocked).votes == 2


@pytest.mark.parametrize("subject", ["chosen:voter:{other}", "chosen:voter:", "x:voter:1", None])
def test_a_tick_that_is_missing_garbled_or_of_another_arena_decides_nothing(
    stocked, owner_client, subject
):
    other = create_arena("other").voters.create().pk
    data = {"subject": subject.format(other=other)} if subject else {}

    page = owner_client.post(DECIDE, data, follow=True)

    assert 'class="notice error"' in page.text
    assert not ExclusionDecision.objects.exists()


def test_a_page_cannot_claim_more_time_than_has_passed(arena, settings):
    settings.ARENA_VOTES_PER_MINUTE = 0
    load_rows(
        arena, [row | {"answer": row["answer"] + " word" * 400} for row in answers_for("PQ", 12)]
    )
    liar, reader = ApiVoter(arena), ApiVoter(arena)
    for voter in (reader, liar):
        for choice in "ab" * 6:
            body = {"choice": choice, "seconds": 60}
            voter.post(f"battles/{voter.battle()['token']}/vote", body)
    slow = arena.voters.order_by("pk").first()
    for minutes, battle in enumerate(slow.battles.order_by("-pk")):
        earlier = {"created_at": F("created_at") - timedelta(minutes=minutes + 1)}
        earlier["closed_at"] = F("closed_at") - timedelta(minutes=minutes)
        Battle.objects.filter(pk=battle.pk).update(**earlier)

    facts = screen_now(arena).facts

    assert [(one["kind"], one["voters"]) for one in facts["flags"]] == [("too_fast", [slow.pk + 1])]
    assert facts["voters"]["rows"][0]["seconds"] == pytest.approx(60, abs=1)


def test_a_repeated_prompt_is_flagged_and_a_set_task_is_not(arena, owner_client):
    typed = [("Who are you?", 6), ("who are  YOU", 5), ("What is 2+2?", 3)]
    rows = [
        row | {"prompt": text, "prompt_id": text, "prompt_set": LIVE_PROMPT_SET, "voter": number}
        for text, count in typed
        for number, row in enumerate(record("P", "Q", count, 0))
    ]
    load_rows(arena, rows + [row | {"prompt": "A set task"} for row in record("P", "Q", 20, 20)])

    page = settled(owner_client, PAGE)
    owner_client.post(DECIDE, {"all": " ".join(page.context["waiting"])})

    [flag] = page.context["page"]
    assert (flag["kind"], flag["votes"]) == ("repeated", 11)
    assert fresh_board(arena).votes == 43


def test_one_question_about_different_documents_is_no_repeat(arena):
    def repeats(texts):
        items = [(Message("user", [DocumentPart(one), TextPart("Sum it up.")]),) for one in texts]
        votes = [(store_prompt(arena, item).pk, 1) for item in items]
        return [one.text for one in repeated_prompts(askings(arena, votes))]

    assert repeats("abcde") == []
    assert repeats("fffff") == ["Sum it up."]


def test_undoing_a_load_takes_its_excluded_voters_along(rigged, owner_client):
    exclusions.exclude(rigged, [rigged.voters.first().pk], [], None)
    settled(owner_client, PAGE)

    run_in_foreground(create_undo(rigged.jobs.get(), attended=True), run_undo)

    assert owner_client.get(PAGE).status_code == 200
    assert "Nothing is flagged" in settled(owner_client, PAGE).text
    assert ExclusionDecision.objects.count() == 1


def test_a_program_can_read_the_flags_and_decide(rigged, owner):
    client = Client(headers={"Authorization": f"Bearer {accounts.issue_token(rigged, owner, 't')}"})
    [flag] = settled(client, "/api/v1/arenas/test/voters").json()["flags"]

    def decide(action):
        body = {"action": action, "voters": flag["voters"]}
        return client.post("/api/v1/arenas/test/decisions", body, "application/json").status_code

    assert [decide("exclude"), decide("exclude"), fresh_board(rigged).votes] == [201, 409, 900]
    assert [decide("restore"), fresh_board(rigged).votes] == [201, 1020]
    assert len(client.get("/api/v1/arenas/test/decisions").json()) == 2


def test_the_three_kappas_of_pandalm_come_from_its_file(arena, data, owner_client):
    load_files(arena, {"testset-v1.json": (data / "pandalm/testset-v1.json").read_text("utf-8")})

    page, printed = settled(owner_client, PAGE).text, command("voters", "--arena", "test")

    for pair, kappa in (
        ("1 and annotator2", 0.852),
        ("1 and annotator3", 0.879),
        ("2 and annotator3", 0.862),
    ):
        assert f"annotator{pair}: {kappa}" in printed
        assert f">{kappa}<" in page


def test_only_a_keyed_digest_of_an_address_is_kept_and_it_differs_between_arenas(stocked):
    load_rows(other := create_arena("other", is_public=True), answers_for("PQ", 1))
    for arena, address in (
        (stocked, "10.0.0.1"),
        (stocked, "10.0.0.1"),
        (stocked, "10.0.0.2"),
        (other, "10.0.0.1"),
    ):
        ApiVoter(arena, Client(REMOTE_ADDR=address)).battle()

    first, second, third = stocked.voters.order_by("pk").values_list("address_digest", flat=True)

    assert first == second
    assert len({first, third, other.voters.get().address_digest}) == 3
    assert "10.0.0" not in first + str(csv_rows(command("export", "votes", "--arena", "test")))


def test_an_arena_can_ask_voters_to_sign_in_and_stay_readable(stocked):
    stranger, member = ApiVoter(stocked), ApiVoter(stocked)
    dealt_before = stranger.battle()
    member.client.force_login(User.objects.create_user("nina"))

    update_arena(stocked, requires_sign_in=True)

    assert stranger.vote(dealt_before).status_code == 401
    assert stranger.post("arenas/test/battles").status_code == 401
    assert stranger.post("arenas/test/conversations", {"prompt": "Hi"}).status_code == 401
    assert stranger.client.get("/a/test/")["Location"] == "/sign-in/?next=/a/test/"
    assert stranger.client.get("/a/test/leaderboard/").status_code == 200
    assert len(member.vote_to_the_end()) == 3
