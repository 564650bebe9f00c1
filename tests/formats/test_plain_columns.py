"""The columns that hold more of an item or an answer than its text."""

import json

import pytest

from arena.formats.mapping import parse_column_map
from arena.messages.parts import DocumentPart, Message, TextPart, ToolCall, ToolDefinition, parts_of
from arena.util.errors import UserError
from tests.formats.containers import as_csv, as_parquet, as_workbook

GIVEN = {
    "system": "Answer from the context.",
    "tools": [{"name": "find", "description": "Finds."}],
    "history": [["Hello", "Good day."]],
    "context": [{"page_content": "Returns take 30 days.", "title": "Shop"}],
}
ITEM = (
    Message("system", [TextPart("Answer from the context."), ToolDefinition("find", "Finds.")]),
    Message("user", "Hello"),
    Message("assistant", "Good day."),
    Message("user", [DocumentPart("Returns take 30 days.", "Shop"), TextPart("How long?")]),
)
KINDS = {
    "prompts": {},
    "answers": {"model": "P", "answer": "30 days [1]."},
    "scores": {"model": "P", "score": "1"},
    "votes": {"model_a": "P", "model_b": "Q", "winner": "tie"},
    "wide": {"gpt-4o": "30 days.", "llama-3": "A month."},
}
CALL = {"role": "assistant", "tool_calls": [{"id": "x", "function": {"name": "find"}}]}
STEPS = [CALL, {"role": "tool", "tool_call_id": "x", "content": "30"}]
SAID = {"role": "assistant", "content": "30 days."}


def as_cells(row):
    return {name: one if isinstance(one, str) else json.dumps(one) for name, one in row.items()}


CONTAINERS = {
    "rows.json": lambda row: [row],
    "rows.csv": lambda row: as_csv([as_cells(row)]),
    "rows.parquet": lambda row: as_parquet([row]),
    "rows.xlsx": lambda row: as_workbook(rows=[as_cells(row)]),
}


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_four_columns_are_part_of_the_item(read_files, kind, name):
    found = read_files({name: CONTAINERS[name]({"prompt": "How long?"} | GIVEN | KINDS[kind])})

    assert [one.prompt.messages for one in found] == [ITEM] * (2 if kind == "wide" else 1)


def test_they_can_be_mapped_and_a_likely_column_is_pointed_out(read_files):
    row = {"prompt": "How long?", **KINDS["answers"], "system_prompt": GIVEN["system"]}
    row |= {"request": {name: GIVEN[name] for name in ("tools", "history", "context")}}
    columns = {name: f"request.{name}" for name in row["request"]} | {"system": "system_prompt"}

    mapped = read_files({"rows.json": [row]}, columns=columns)

    assert mapped[0].prompt.messages == ITEM
    assert mapped[0].messages == (Message("assistant", "30 days [1]."),)
    assert "--map" not in mapped.notes
    assert "--map system=system_prompt" in read_files({"rows.json": [row]}).notes


def test_a_column_with_another_meaning_can_be_left_out(read_files):
    files = {"rows.csv": ",prompt,history\n0,Why?,edited twice\n"}
    with pytest.raises(UserError, match="history must be a list"):
        read_files(files)

    [one] = read_files(files, columns=parse_column_map(["history="]))

    assert one.prompt.messages == (Message("user", "Why?"),)


@pytest.mark.parametrize("kind", ["answers", "scores", "votes"])
def test_a_row_with_only_an_id_keeps_them(read_files, kind):
    [one] = read_files({"rows.json": [{"prompt_id": "7", "system": "Be brief."} | KINDS[kind]]})

    assert (one.prompt.messages, one.prompt.context) == ((), (Message("system", "Be brief."),))


def test_a_vote_with_no_prompt_says_that_it_loses_them(read_files):
    found = read_files({"rows.json": [KINDS["votes"] | GIVEN]})

    assert "left out, for lack of a prompt" in found.notes


def test_a_cell_that_says_history_is_no_header(read_files):
    text = "Topic,Ask,Reply\nHistory,When?,In 1066.\n"

    with pytest.raises(UserError, match="the columns 'Topic', 'Ask' and 'Reply'"):
        read_files({"rows.csv": text})


def test_a_wide_table_takes_them_for_models_only_if_asked(read_files):
    files = {"rows.csv": "prompt,system,contexts,gpt-4o\nWhy?,Because.,A page.,So.\n"}

    guessed, asked = read_files(files, leave_out=["contexts"]), read_files(files, wide=["system"])

    assert [one.model for one in guessed] == ["gpt-4o"]
    assert [(one.model, len(one.prompt.messages)) for one in asked] == [("system", 1)]


def test_logs_that_name_one_model_can_go_by_their_files_names(read_files):
    row = {"model": "gpt-4o", "messages": [{"role": "user", "content": "How long?"}, SAID]}

    found = read_files({"new.json": [row], "old.json": [row]}, columns=parse_column_map(["model="]))

    assert [one.model for one in found] == ["new", "old"]


class TestSystemWithNoModelColumn:
    FILES = {"wmt.csv": "system,prompt_id,score\nOnline-B,1,0.5\nHuman ref. A,1,0.9\n"}

    def test_names_are_not_guessed_at(self, read_files):
        with pytest.raises(UserError, match=r"(?s)--map model=system.*--map system=system"):
            read_files(self.FILES)

    def test_either_mapping_settles_it(self, read_files):
        as_model = read_files(self.FILES, columns={"model": "system"})[0]
        as_prompt = read_files(self.FILES, columns={"system": "system"})[0]

        assert (as_model.model, as_model.prompt.context) == ("Online-B", ())
        assert (as_prompt.model, as_prompt.prompt.context[0].text) == ("wmt", "Online-B")

    def test_a_named_model_gets_a_warning(self, read_files):
        assert "read as the system prompt" in read_files(self.FILES, model="P").notes

    @pytest.mark.parametrize("system", ["Be brief.", "You are a poet", "简短回答。"])
    def test_a_sentence_is_a_system_prompt(self, read_files, system):
        [one] = read_files({"orca.json": [{"system": system, "prompt": "Why?", "answer": "So."}]})

        assert (one.model, one.prompt.messages[0].text) == ("orca", system)

    @pytest.mark.parametrize(("system", "is_model"), [("Online-B", True), ("Be brief.", False)])
    def test_a_proposal_goes_by_the_cells(self, read_files, system, is_model):
        with pytest.raises(UserError, match="--map prompt_id=segment") as caught:
            read_files({"rows.csv": f"system,segment,rating\n{system},1,3\n"})

        assert ("--map model=system" in str(caught.value)) == is_model


@pytest.mark.parametrize(
    "cells",
    [
        {"answer_messages": [*STEPS, SAID]},
        {"answer_messages": [*STEPS, SAID], "answer": "30 days.\r\n"},
        {"answer_messages": STEPS, "answer": "30 days."},
    ],
)
def test_an_answer_can_give_its_steps(read_files, cells):
    row = {"model": "P", "prompt": "How long?"} | cells

    [one] = read_files({"rows.csv": as_csv([as_cells(row)])})

    assert [message.role for message in one.messages] == ["assistant", "tool", "assistant"]
    assert parts_of(one.messages, ToolCall)[0].name == "find"
    assert one.messages[-1].text == "30 days."


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"answer_messages": [SAID], "answer": "14 days."}, "answer differs from the text in"),
        ({"answer_messages": "30 days."}, "answer_messages must be a list"),
        (
            {"answer_messages": [{"role": "user", "content": "Hi"}, SAID]},
            "start with the assistant",
        ),
        ({"prompt_messages": [{"role": "user", "content": "Hi"}]}, "prompt differs from the text"),
        ({"prompt_messages": [SAID]}, "prompt_messages ends with the assistant"),
        ({"answer_opening": [{"role": "user", "content": []}]}, "a message with no content"),
    ],
)
def test_messages_that_do_not_fit_their_row_are_refused(read_files, cells, problem):
    with pytest.raises(UserError, match=problem):
        read_files({"rows.json": [{"model": "P", "prompt": "How long?", "answer": ""} | cells]})
