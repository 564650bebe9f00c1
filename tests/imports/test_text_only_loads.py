"""Loading a file again whose rows an earlier version stored as plain texts."""

import json

import pytest

from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer
from arena.imports import job as loads
from arena.jobs.models import Job
from tests.imports.test_loads import row_counts
from tests.imports.test_same_item import items, rows
from tests.support.helpers import command, json_lines, load_files, load_rows

SAID = "An earlier version of Pairena stored this without"
CALL = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": "{}"}}
USE = {"type": "tool_use", "id": "c", "name": "refund", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": "ok"}


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(loads, "BATCH_SIZE", 2)


def load_as_before(arena, texts, name="old.jsonl"):
    load_rows(arena, texts, name)
    Load.objects.update(is_text_only=True)


def without_context(given):
    return [one | {"system": "", "context": ""} for one in given]


def chat(*contents, **more):
    roles = ["user", "assistant"] * len(contents)
    messages = [
        content if isinstance(content, dict) else {"role": role, "content": content}
        for role, content in zip(roles, contents, strict=False)
    ]
    return {"model": "P", "messages": messages, **more}


def turns(questions, replies, **more):
    return {"model": "P", "prompt_turns": questions, "answer_turns": replies, **more}


def stored_rows():
    answers, _, _, prompts, *others = row_counts()
    return answers, prompts, others


def text(words):
    return {"type": "text", "text": words}


ANSWERS = rows("P/s/Alpha P/s/Beta Q", answer="Yes.", score=1)
PROMPTS = [{"prompt": "Why?", "context": one} for one in ("Alpha", "Beta")]
SCORES = [one | {"model": "P", "score": at} for at, one in enumerate(PROMPTS)]
STEPS = [
    {"role": "assistant", "content": "Wait.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "ok"},
]
# What the earlier version made of each file, and the file.
FILES = {
    "context": (without_context(ANSWERS), ANSWERS),
    "prompts": (without_context(PROMPTS), PROMPTS),
    "scores": (without_context(SCORES), SCORES),
    "history": (
        [turns(["Hi", "Go"], ["Yes?", "OK"], prompt_id="1")],
        [chat("Hi", "Yes?", "Go", answer="OK", prompt_id="1")],
    ),
    "OpenAI's calls": ([turns(["Go"], ["Wait.\n\nDone."])], [chat("Go", *STEPS, "Done.")]),
    "Anthropic's calls": (
        [turns(["Go", "[tool_result]"], ["Wait.\n[tool_use]", "Done."])],
        [chat("Go", [text("Wait."), USE], [RESULT], "Done.")],
    ),
    "a chat as JSON": (
        [turns([json.dumps([{"role": "user", "content": "Go"}])], ["OK"])],
        [chat("Go", "OK", system="s")],
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_the_same_file_adds_nothing_under_any_name_and_says_what_it_lacks(arena, name):
    texts, whole = FILES[name]
    load_as_before(arena, texts)
    before = stored_rows()

    report = load_rows(arena, whole)

    assert (report["added"], report["existing"], stored_rows()) == (0, len(whole), before)
    assert report["notes"][0].startswith(SAID)


def test_a_plain_row_that_is_now_read_with_other_spacing_is_not_added(arena):
    load_as_before(arena, [turns(["One\nTwo"], ["OK"])])

    assert load_rows(arena, [chat([text("One"), text("Two")], "OK")], "old.jsonl")["added"] == 0


def test_a_refusal_in_a_batch_is_the_blank_that_was_stored(arena):
    load_as_before(arena, [turns(["Go"], [""], prompt_id="r")])
    refusal = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    output = {"custom_id": "r", "response": {"body": {"model": "P", "output": [refusal]}}}

    assert load_files(arena, {"old.jsonl": json_lines([output])})[0]["added"] == 0


def test_a_plain_chat_lacks_nothing(arena):
    load_as_before(arena, [turns(["Hi", "Go"], ["Yes?", "OK"])])

    report = load_rows(arena, [chat("Hi", "Yes?", "Go", "OK")], "old.jsonl")

    assert (report["existing"], report["notes"]) == (1, [])


def test_a_grown_file_adds_its_new_rows_whole(arena):
    load_as_before(arena, without_context(rows("P/brief Q/kind")))

    reports = [load_rows(arena, rows("R/new P/brief Q/kind")) for _ in range(2)]

    assert [report["added"] for report in reports] == [1, 0]
    assert items() == ["P Q R/new"]


def test_another_file_loses_no_row_that_happens_to_agree(arena):
    load_as_before(arena, [*rows("P", answer="Yes."), *rows("P", prompt="Why?", answer="No.")])

    report = load_rows(arena, rows("P//Alpha P//Beta", answer="Yes."), "old.jsonl")

    assert report["added"] == 2
    assert "If this file replaces that one, undo load" in report["notes"][0]


def test_votes_are_told_what_they_lack(arena):
    vote = {"model_a": "P", "model_b": "Q", "winner": "a", "prompt": "Why?", "vote_id": "1"}
    load_as_before(arena, [vote | {"source": "s"}])

    report = load_rows(arena, [vote | {"source": "s", "context": "Alpha"}])

    assert report["added"] == 0
    assert any(note.startswith(SAID) for note in report["notes"])


def test_undoing_as_the_note_says_and_loading_again_gets_the_parts(arena):
    whole = rows("P//Alpha P//Beta")
    load_as_before(arena, without_context(whole))
    first = Job.objects.get().pk

    assert f"undo this load and load {first}," in load_rows(arena, whole)["notes"][0]
    command("undo", "--arena=test")
    command("undo", first, "--arena=test")
    load_rows(arena, whole)

    assert (items(), Answer.objects.count()) == (["P//Alpha", "P//Beta"], 2)
