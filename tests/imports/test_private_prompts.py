"""What people typed into a chat stays with owners, by every way into an arena and out of it."""

import json
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from arena.arenas.actions import create_arena, update_arena
from arena.arenas.models.loads import PromptClaim
from arena.arenas.models.prompts import Prompt
from arena.arenas.models.voters import Voter
from arena.arenas.queries import ordinary_answers, prompts_with_text
from arena.endpoints.actions import connect_model
from arena.messages.items import item_of
from arena.util.digests import text_digest
from tests.support.helpers import (
    ApiVoter,
    answers_for,
    catch_up,
    command,
    fresh_board,
    load_files,
    load_rows,
    publish,
)
from tests.support.live import MODELS, Asker
from tests.support.rich_items import full_rows, vote_on
from tests.support.routes import ROUTES
from tests.support.texts import texts_of

SECRET = "xylophone"
ADDRESS = "192.0.2.77"


def texts(number):
    return f"My {SECRET} {number}", f"One {SECRET} {number}", f"Another {SECRET} {number}"


def fastchat(number, prompt=None):
    typed, *answers = texts(number)
    states = [
        {"model_name": model, "offset": 0, "messages": [["USER", prompt or typed], ["BOT", answer]]}
        for model, answer in zip("PQ", answers, strict=True)
    ]
    kind = "leftvote" if number % 3 else "rightvote"
    return {"tstamp": 1e9 + number, "type": kind, "models": ["", ""], "states": states} | {
        "ip": ADDRESS
    }


def lmarena(number):
    typed, *answers = texts(number)
    chats = {
        f"conversation_{side}": [
            {"role": "user", "content": typed},
            {"role": "assistant", "content": answer},
        ]
        for side, answer in zip("ab", answers, strict=True)
    }
    vote = {"model_a": "P", "model_b": "Q", "winner": "model_a", "anony": True}
    return vote | chats | {"question_id": f"q{number}", "judge": f"arena_user_{ADDRESS}"}


def kaggle(number):
    cells = dict(zip(("prompt", "response_a", "response_b"), texts(number), strict=True))
    won = {"winner_model_a": 1, "winner_model_b": 0, "winner_tie": 0}
    return {"model_a": "P", "model_b": "Q"} | won | {name: [one] for name, one in cells.items()}


def open_webui(number):
    typed, one, other = texts(number)
    messages = {
        "u": {"content": typed, "parentId": None, "childrenIds": ["a", "b"]},
        "a": {"content": one, "parentId": "u"},
        "b": {"content": other, "parentId": "u"},
    }
    return {"user_id": "ann", "type": "rating", "created_at": 1e9} | {
        "data": {"rating": 1, "model_id": "P", "sibling_model_ids": ["Q"]},
        "meta": {"arena": True, "chat_id": f"c{number}", "message_id": "a"},
        "snapshot": {"chat": {"chat": {"history": {"messages": messages}}}},
    }


LOGS = fastchat, lmarena, kaggle, open_webui


def is_closed(arena):
    """No voter is dealt a private text, and no study, judge or `generate` is offered one."""
    arena.refresh_from_db()
    offered = [list(texts_of(one)) for one in [*prompts_with_text(arena), *ordinary_answers(arena)]]
    return SECRET not in json.dumps([offered, ApiVoter(arena).vote_to_the_end()])


def exported(table, *options, slug="test"):
    return command("export", table, f"--arena={slug}", "--format=jsonl", *options)


@pytest.mark.parametrize("log", LOGS)
def test_a_chat_logs_votes_count_and_its_texts_wait_for_an_owner(arena, owner_client, log):
    report = load_rows(arena, map(log, range(3)))
    assert (fresh_board(arena).votes, is_closed(arena)) == (3, True)
    assert any(note.startswith("Private prompt") for note in report["notes"])
    job = arena.jobs.get().pk
    assert "3 prompts are private" in owner_client.get(reverse("load", args=["test", job])).text

    owner_client.post(reverse("open-prompts", args=["test", job]))

    assert len(ApiVoter(arena).vote_to_the_end()) == 3


def test_an_owner_can_open_them_while_loading(arena, tmp_path):
    (path := tmp_path / "log.json").write_text(json.dumps(fastchat(1)))

    command("load", path, "--arena=test", "--open-prompts")

    assert ApiVoter(arena).battle()["prompt"] == f"My {SECRET} 1"


def test_opening_one_load_leaves_another_private(arena, owner_client):
    load_rows(arena, [fastchat(1, "Hello")], "open.json")
    load_rows(arena, [fastchat(2)], "closed.json")

    owner_client.post(reverse("open-prompts", args=["test", arena.jobs.earliest("pk").pk]))

    assert [one["prompt"] for one in ApiVoter(arena).vote_to_the_end()] == ["Hello"]


@pytest.mark.parametrize("log_first", [False, True])
def test_a_logs_answers_stay_private_where_somebody_typed_an_owners_prompt(arena, log_first):
    files = [answers_for("PQ", 1), [fastchat(1, "Question 0")]]
    for rows in files[:: -1 if log_first else 1]:
        load_rows(arena, rows)

    assert is_closed(arena)
    assert ApiVoter(arena).battle()["prompt"] == "Question 0"


def test_a_prompt_that_was_known_by_its_id_is_private_once_a_log_gives_its_text(arena):
    load_rows(arena, [{"model_a": "P", "model_b": "Q", "winner": "tie", "prompt_id": "q1"}])
    load_rows(arena, [lmarena(1)], "log.json")
    load_rows(arena, [{"model": "R", "prompt_id": "q1", "answer": "Yes."}])

    assert (Prompt.objects.count(), is_closed(arena)) == (1, True)


def test_no_page_or_report_shows_a_reader_their_texts_or_ids(arena, client):
    update_arena(arena, show_answers=True)
    load_rows(arena, map(lmarena, range(1000, 1012)))
    scores = [
        {"model": model, "prompt_id": f"q{number}", "score": 0, "reference": SECRET}
        | {"reason": SECRET, "extracted": SECRET}
        for model in "PQ"
        for number in range(1000, 1012)
    ]
    load_rows(arena, scores)
    values = {"slug": "test", "model": arena.contestants.first().pk, "key": publish(arena).key}
    values["source"] = arena.sources.get(kind="grader").pk
    addresses = [
        reverse(name, kwargs={one: values[one] for one in taken})
        for name, taken in ROUTES.items()
        if set(taken) <= values.keys() and taken
    ]
    for address in addresses:
        client.get(address)
    catch_up()

    responses = [send(address) for address in addresses for send in (client.get, client.post)]

    shown = b"".join(one.getvalue() for one in responses).decode(errors="replace")
    assert "own prompt" in shown
    assert (SECRET in shown, "q100" in shown) == (False, False)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("table", ["votes", "battles", "answers", "scores"])
def test_every_export_keeps_the_mark_and_gives_it_to_no_other_prompt(
    stocked, tmp_path, table, suffix
):
    load_rows(stocked, map(lmarena, range(2)))
    ApiVoter(stocked).vote_to_the_end()
    about = [{"prompt_id": "q0"}, {"prompt_id": "q1"}, {"prompt": "Question 0"}]
    load_rows(stocked, [one | {"model": "P", "score": 1} for one in about])
    path = tmp_path / f"{table}.{suffix}"
    command("export", table, "--arena=test", f"--output={path}")

    command("load", path, "--arena=copy", "--public", "--prompt-set=other")

    copied = Prompt.objects.filter(arena__slug="copy")
    assert {(SECRET in texts_of(one)[0], one.is_private) for one in copied} == {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize("table", ["votes", "battles"])
def test_what_was_typed_here_stays_private_through_two_more_arenas(live, table):
    asker = Asker(live)
    asker.converse(f"My {SECRET}")
    asker.send("vote", choice="a")

    for source, slug in (("test", "second"), ("second", "third")):
        copy = create_arena(slug, is_public=True)
        load_rows(copy, map(json.loads, exported(table, slug=source).splitlines()))

        assert SECRET in exported("votes", slug=slug)
        assert (fresh_board(copy).votes, is_closed(copy)) == (1, True)


def test_grading_a_file_keeps_the_mark(tmp_path):
    row = {"model": "P", "prompt": SECRET, "answer": "1", "reference": "1", "private_prompt": True}
    (path := tmp_path / "answers.jsonl").write_text(json.dumps(row))

    command("grade", path, "--grader=exact", f"--output={tmp_path / 'scores.jsonl'}")

    assert json.loads((tmp_path / "scores.jsonl").read_text())["private_prompt"] is True


@pytest.mark.parametrize("table", ["answers", "votes", "battles"])
def test_every_part_of_a_private_item_stays_private_through_an_export(arena, table):
    rows = [row | {"private_prompt": True} for row in full_rows(SECRET)]
    load_rows(arena, rows)
    load_rows(arena, [vote_on(*rows) | {"private_prompt": True}], "votes.jsonl")
    copy = create_arena("copy", is_public=True)

    load_files(copy, {"export.jsonl": exported(table)})

    assert [prompt.is_private for prompt in Prompt.objects.all()] == [True, True]
    assert is_closed(arena)
    assert is_closed(copy)


def test_no_model_is_sent_a_private_prompt(arena, models):
    load_rows(arena, [fastchat(1)])
    load_rows(arena, [{"prompt": "Hello"}])
    connect_model(arena, MODELS[0], address=models.url)

    assert "1 prompt," in command("generate", "--arena=test", "--model", MODELS[0], "--dry-run")


def test_a_masked_export_has_no_digest_to_check_a_guess_against(arena):
    load_rows(arena, [fastchat(1, prompt := "Write to ann@example.org")])

    assert text_digest([prompt]) in exported("votes")
    assert text_digest([prompt]) not in exported("votes", "--mask")


@pytest.mark.parametrize("log", [fastchat, lmarena])
def test_an_address_is_stored_keyed_and_a_grown_log_finds_its_voter(arena, settings, log):
    load_rows(arena, [log(1)])
    load_rows(arena, [log(1), log(2)])
    name = Voter.objects.get().imported_name
    assert arena.votes.count() == 2
    assert ADDRESS not in name
    assert text_digest(ADDRESS)[:12] not in name

    settings.SECRET_KEY = "another key"
    load_rows(arena, [log(3)])

    assert Voter.objects.count() == 2


def test_an_upgrade_closes_the_logs_that_were_loaded_and_keys_their_voters(stocked, monkeypatch):
    load_rows(stocked, [{"model_a": "P", "model_b": "Q", "winner": "tie", "prompt_id": "q5"}])
    load_rows(stocked, [lmarena(5)], "battles.json")
    load_rows(stocked, [fastchat(1)], "log.json")
    copied = {"prompt_set": "pairena-live", "external_id": "7", "live_key": "k"}
    stocked.prompts.create(**copied, messages=item_of([SECRET]))
    # As the last release stored them.
    monkeypatch.setattr(Prompt, "turns", Prompt.questions, raising=False)
    PromptClaim.objects.update(filled=["turns"])
    Prompt.objects.update(is_private=False)
    names = f"arena_user_{ADDRESS}", f"address-{text_digest(ADDRESS)[:12]}"
    keyed = list(Voter.objects.order_by("pk").values_list("pk", "imported_name"))
    for (pk, _), name in zip(keyed, names, strict=True):
        Voter.objects.filter(pk=pk).update(imported_name=name)
    migration = import_module("arena.migrations.0014_private_prompts")

    for step in (migration.mark_private, migration.key_addresses):
        step(apps, SimpleNamespace(connection=connection))

    assert list(Voter.objects.order_by("pk").values_list("pk", "imported_name")) == keyed
    assert [one.is_private for one in Prompt.objects.order_by("pk")] == [False] * 3 + [True] * 3
    assert Prompt.objects.get(external_id="7").digest == text_digest([SECRET])
