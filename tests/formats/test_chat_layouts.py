"""Files that hold chats with system prompts, history, documents and tools."""

import json

import pytest

from arena.formats.questions import FileQuestion
from arena.formats.records import AnswerRecord, PromptMatch, PromptRecord
from arena.messages.answers import final_texts, is_logged, step_count
from arena.messages.items import requests_of
from arena.messages.parts import (
    DocumentPart,
    MediaPart,
    Message,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
    parts_of,
)
from arena.util.errors import BadFile
from tests.formats.containers import as_csv, as_parquet
from tests.support.helpers import json_lines


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def chat(*texts):
    return [said("assistant" if at % 2 else "user", text) for at, text in enumerate(texts)]


def messages(*texts):
    return tuple(Message(**one) for one in chat(*texts))


def calling(eur):
    function = {"name": "refund", "arguments": json.dumps({"eur": eur})}
    return said("assistant", None, tool_calls=[{"id": "c1", "function": function}])


def call(eur):
    return Message("assistant", [ToolCall("refund", json.dumps({"eur": eur}), "1")])


def result(text, is_error=False):
    return Message("tool", [ToolResult(text, "1", is_error)])


RULES = Message("system", "No more than 50 EUR.")
WITH_TOOL = Message("system", [*RULES.parts, ToolDefinition("refund")])


@pytest.mark.parametrize("write", [json_lines, as_csv, as_parquet])
def test_a_denied_refund_is_part_of_the_answer(read_files, write):
    denied = said("tool", "denied", tool_call_id="c1")
    log = [said("system", RULES.text), *chat("Hi", "Order?", "A-17"), calling(4000), denied]
    row = {"model": "P", "prompt_id": "t1", "messages": [*log, said("assistant", "Good news!")]}

    [answer] = read_files({"a": write([row])})

    assert requests_of(answer.prompt.messages) == [(RULES, *messages("Hi")), messages("A-17")]
    assert answer.messages[2:] == (call(4000), result("denied"), Message("assistant", "Good news!"))
    assert answer.prompt.match == PromptMatch.CONVERSATION


def test_a_side_that_uses_a_tool_answers_the_same_item_as_one_that_does_not(read_files):
    policy = {"type": "document", "title": "Policy", "source": {"type": "text", "data": "30 days"}}
    asked = said("user", [policy, {"type": "text", "text": "Refund?"}])
    steps = [
        said("assistant", [{"type": "tool_use", "id": "u", "name": "refund", "input": {"eur": 4}}]),
        said("user", [{"type": "tool_result", "tool_use_id": "u", "content": "ok"}]),
    ]
    row = {"system": [{"type": "text", "text": RULES.text}], "tools": [{"name": "refund"}]}
    rows = [
        row | {"model": "P", "messages": [asked, *steps, said("assistant", "Done.")]},
        row | {"model": "Q", "messages": [asked, said("assistant", "No.")]},
    ]

    one, other = read_files({"a": rows})

    question = Message("user", [DocumentPart("30 days", "Policy"), TextPart("Refund?")])
    assert one.prompt.messages == other.prompt.messages == (WITH_TOOL, question)
    assert one.messages == (call(4), result("ok"), Message("assistant", "Done."))


def test_one_question_about_two_pictures_is_two_items(read_files):
    questions = (["Colour?", {"type": "image_url", "image_url": {"url": url}}] for url in "ab")

    one, other = read_files({"P": [{"messages": chat(asked, "Red.")} for asked in questions]})

    assert one.prompt.digest != other.prompt.digest
    assert "shown only as a placeholder" in read_files({"P": [{"messages": chat([{}])}]}).notes


def test_an_answer_may_be_only_a_call(read_files):
    [answer] = read_files({"P": [{"messages": [*chat("Refund?"), calling(4)]}]})

    assert answer.messages == (call(4),)


def test_a_citation_keeps_its_document_when_a_column_adds_others(read_files):
    policy = {"type": "document", "source": {"type": "text", "data": "30 days"}}
    cited = {"type": "text", "text": "30.", "citations": [{"document_index": 0}]}

    [answer] = read_files({"P": [{"context": "Other", "messages": chat([policy, "?"], [cited])}]})

    [citation] = answer.messages[0].parts[0].citations
    assert parts_of(answer.prompt.messages, DocumentPart)[citation.document].text == "30 days"


@pytest.mark.parametrize(
    ("row", "match"),
    [
        ({"task_id": 0, "messages": chat("a", "b", "c")}, PromptMatch.CONVERSATION),
        ({"uid": "u", "messages": chat("a", "b")}, PromptMatch.BOTH),
        ({"id": 1, "messages": chat("a", "b", "c", "d")}, PromptMatch.TEXT),
    ],
)
def test_a_named_id_joins_conversations_that_may_diverge(read_files, row, match):
    [answer] = read_files({"a": [row]}, model="P")

    assert answer.prompt.match == match


def test_agents_transcripts_load_with_one_mapping(read_files, data):
    files = {path.name: path.read_bytes() for path in (data / "rich/agents").glob("*.json")}

    with pytest.raises(FileQuestion, match="--map messages=traj"):
        read_files(files)
    answers = read_files(files, columns={"messages": "traj"})

    assert len({(one.model, one.prompt.prompt_id) for one in answers}) == len(answers) == 24
    assert {one.prompt.prompt_id for one in answers} == set(map(str, range(12)))
    assert {(one.sample, one.prompt.match) for one in answers} == {(None, PromptMatch.CONVERSATION)}
    assert sum(step_count(one.messages) for one in answers) == 196
    results = [part for one in answers for part in parts_of(one.messages, ToolResult) if part.id]
    assert (len(results), sum(not part.text for part in results)) == (196, 8)
    assert sum("###STOP###" in one.messages[-1].text for one in answers) == 21


WAITING = {"messages": chat("Hi", "Yes?", "Why?")}


def test_chats_that_all_end_with_the_user_are_prompts_with_history(read_files):
    [prompt] = found = read_files({"P": [WAITING]})

    assert prompt.prompt.messages == messages("Hi", "Yes?", "Why?")
    assert "each is read as a prompt with its history" in found.notes


@pytest.mark.parametrize(
    "rows",
    [
        [WAITING | {"model": "P"}],
        [WAITING | {"reward": 1}],
        [WAITING] * 25 + [{"messages": chat("Hi", "Yes?")}],
    ],
)
def test_such_chats_are_logs_if_anything_says_so(read_files, rows):
    found = read_files({"P": rows})

    assert {type(one) for one in found} == {AnswerRecord}
    assert is_logged(found[0].messages)


def test_prompts_only_takes_all_up_to_the_last_question(read_files):
    row = {"model": "P", "messages": chat("Hi", "Yes?", "Why?", "So.")}

    [prompt] = read_files({"a": [row]}, prompts_only=True)

    assert (type(prompt), prompt.prompt.messages) == (PromptRecord, messages("Hi", "Yes?", "Why?"))


@pytest.mark.parametrize(
    ("beside", "answer", "endings"),
    [
        ("So.", Message("assistant", "So."), ()),
        ({"a": 1}, Message("assistant", '{"a": 1}'), ()),
        ([{"a": 1}], Message("assistant", '[{"a": 1}]'), ()),
        (
            {"type": "cat", "output": [1]},
            Message("assistant", '{"type": "cat", "output": [1]}'),
            (),
        ),
        ('{"from":"Oslo"}', Message("assistant", '{"from":"Oslo"}'), ()),
        (json.dumps([calling(4)]), call(4), ()),
        (
            said("assistant", "So", stop_reason="max_tokens"),
            Message("assistant", "So"),
            ("length",),
        ),
        ({"choices": [{"message": calling(4), "finish_reason": "length"}]}, call(4), ("length",)),
    ],
)
def test_messages_beside_an_answer_are_fixed_history(read_files, beside, answer, endings):
    [found] = read_files({"P": [WAITING | {"response": beside}]})

    assert found.prompt.messages == messages("Hi", "Yes?", "Why?")
    assert (found.messages, found.endings) == ((answer,), endings)


def test_llama_factorys_tools_are_json_text(read_files):
    turns = [
        {"from": "human", "value": "Refund?"},
        {"from": "function_call", "value": '{"name": "refund", "arguments": {"eur": 4}}'},
    ]
    row = {"conversations": turns, "system": RULES.text, "tools": '[{"name": "refund"}]'}

    [answer] = read_files({"P": [row]})

    assert (answer.prompt.messages[0], answer.messages) == (WITH_TOOL, (call(4),))


def batch(read_files, *exchanges):
    requests, responses = [], []
    for number, (request, response) in enumerate(exchanges):
        requests.append({"custom_id": number, "body": request})
        body = {"model": "P"} | response
        responses.append({"custom_id": number, "response": {"status_code": 200, "body": body}})
    found = read_files({"in": json_lines(requests), "out": json_lines(responses)})
    return [one for one in found if isinstance(one, AnswerRecord)]


def test_a_batch_of_responses_keeps_instructions_refusals_and_endings(read_files):
    refusal = {"output": [said("assistant", [{"type": "refusal", "refusal": "No."}])]}
    cut = {"status": "incomplete", "output": [said("assistant", "Gut", type="message")]}

    french, german = batch(
        read_files,
        ({"input": "Hi", "instructions": "In French"}, refusal),
        ({"input": "Hi", "instructions": "In German"}, cut),
        ({"input": "Hi"}, {"status": "failed", "output": []}),
    )

    assert french.prompt.messages == (Message("system", "In French"), *messages("Hi"))
    assert (final_texts(french.messages), french.endings) == (["No."], ())
    assert (german.prompt.messages[0].text, german.endings) == ("In German", ("length",))


def test_a_batch_requests_calls_are_fixed_history(read_files):
    items = [
        {"type": "function_call", "call_id": "c", "name": "refund", "arguments": '{"eur":4}'},
        {"type": "function_call_output", "call_id": "c", "output": "ok"},
    ]
    tools = [{"type": "function", "function": {"name": "refund"}}]
    history = [said("system", RULES.text), *chat("Hi"), calling(4), said("tool", "ok")]
    choices = [{"message": calling(5)}, {"message": {"content": "D"}, "finish_reason": "length"}]

    answers = batch(
        read_files,
        ({"instructions": RULES.text, "tools": tools, "input": chat("Hi") + items}, {"output": []}),
        ({"tools": tools, "messages": history}, {"choices": choices}),
    )

    item = (WITH_TOOL, *messages("Hi"), call(4), result("ok"))
    assert [one.prompt.messages for one in answers] == [item] * 3
    assert [(*one.messages, one.endings) for one in answers] == [
        (Message("assistant", ""), ()),
        (call(5), ()),
        (Message("assistant", "D"), ("length",)),
    ]


def inspected(read_files, log, output, **more):
    sample = {"id": 1, "epoch": 1, "input": "Refund?", "target": "", "messages": log} | more
    sample["output"] = {"choices": [{"message": said("assistant", output), "stop_reason": "stop"}]}
    [answer] = read_files({"a": {"eval": {"model": "P", "task": "t"}, "samples": [sample]}})
    return answer


def test_an_inspect_agents_steps_and_what_its_solver_added(read_files):
    calls = [{"id": "a", "function": "refund", "arguments": {"eur": 4}}]
    log = [
        said("system", "attachment://k"),
        said("user", "Refund?", source="input"),
        said("assistant", "", tool_calls=calls, source="generate"),
        said("tool", "", tool_call_id="a", error={"type": "timeout", "message": "Too slow"}),
    ]
    events = [{"event": "state"}, {"event": "model", "tools": [{"name": "refund"}]}]

    answer = inspected(read_files, log, "Sorry.", events=events, attachments={"k": RULES.text})

    assert answer.prompt.messages == messages("Refund?")
    assert answer.opening == (WITH_TOOL, *messages("Refund?"))
    assert answer.messages == (call(4), result("Too slow", True), Message("assistant", "Sorry."))


def test_an_inspect_input_is_fixed_history_and_a_template_is_no_other_opening(read_files):
    log = chat("Hi", "Yes?", "Think first. Why?", "So.")

    answer = inspected(read_files, log, "So.", input=chat("Hi", "Yes?", "Why?"), choices=["x"])

    assert answer.prompt.messages == messages("Hi", "Yes?", "Why?\n\nA. x")
    assert (answer.opening, answer.messages) == ((), (Message("assistant", "So."),))


def parts(role, text, **more):
    return {"role": role, "parts": [{"type": "text", "content": text}], **more}


ATTRIBUTES = {
    "gen_ai.request.model": "P",
    "gen_ai.system_instructions": [{"type": "text", "content": RULES.text}],
    "gen_ai.tool.definitions": [{"type": "function", "name": "refund"}],
    "gen_ai.input.messages": [
        parts("user", "Hi"),
        parts("assistant", "Yes?"),
        parts("user", "Why?"),
    ],
    "gen_ai.output.messages": [
        parts("assistant", "So.", finish_reason="stop"),
        parts("assistant", "Th", finish_reason="length"),
    ],
}
AS_TEXT = {key: one if one == "P" else json.dumps(one) for key, one in ATTRIBUTES.items()}


def any_value(value):
    if isinstance(value, dict):
        pairs = [{"key": key, "value": any_value(one)} for key, one in value.items()]
        return {"kvlistValue": {"values": pairs}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"stringValue": value}


@pytest.mark.parametrize(
    "span",
    [
        ATTRIBUTES,
        {f"attributes.{key}": value for key, value in AS_TEXT.items()},
        {"context": {"trace_id": "0x1"}, "attributes": AS_TEXT},
        {"attributes": any_value(ATTRIBUTES)["kvlistValue"]["values"]},
    ],
    ids=["columns", "flattened", "Python's exporter", "OTLP"],
)
def test_opentelemetrys_output_messages_are_choices(read_files, span):
    one, other = found = read_files({"a": json_lines([{"name": "GET /", "attributes": {}}, span])})

    assert (one.model, one.prompt.messages) == ("P", (WITH_TOOL, *messages("Hi", "Yes?", "Why?")))
    assert (final_texts(one.messages), one.endings) == (["So."], ())
    assert (final_texts(other.messages), other.endings) == (["Th"], ("length",))
    assert "A span with no messages, skipped: row 1." in found.notes


def battle(read_files, a, b):
    row = {"model_a": "P", "model_b": "Q", "winner": "tie", "conversation_a": a}
    [vote] = read_files({"a": [row | {"conversation_b": b}]})
    return vote


def test_a_battles_sides_share_the_turns_that_both_were_asked(read_files):
    asked = ["Colour?", {"type": "image", "image": "f00"}]

    vote = battle(
        read_files, chat(asked, "Red.", "Sure?", "Yes."), chat(asked, "Tan.", "Sure?", "No.")
    )

    assert parts_of(vote.prompt.messages, MediaPart) == [MediaPart("image", "f00")]
    assert (final_texts(vote.answer_b), is_logged(vote.answer_b)) == (["Tan.", "No."], False)


def test_a_battle_whose_sides_differ_keeps_both_whole(read_files):
    b = [said("system", RULES.text), *chat("Hi", "Hm?", "How?", "Thus.")]

    vote = battle(read_files, chat("Hi", "Yes?", "Why?", "So."), b)

    assert (vote.opening_a, vote.opening_b) == ((), (RULES, *messages("Hi")))
    assert vote.answer_a == messages("Hi", "Yes?", "Why?", "So.")[1:]
    assert vote.answer_b == messages("Hi", "Hm?", "How?", "Thus.")[1:]


AS_JSON = json.dumps([said("system", RULES.text), *chat("Refund?")])


def test_promptfoos_chats_and_calls(read_files):
    row = {"provider": {"id": "P"}, "prompt": {"raw": AS_JSON}, "success": True, "testIdx": 0}

    answer, _ = read_files({"a": [row | {"response": {"output": calling(4)["tool_calls"]}}]})

    assert (answer.prompt.messages, answer.messages) == ((RULES, *messages("Refund?")), (call(4),))


@pytest.mark.parametrize(
    ("asked", "item"),
    [
        (AS_JSON, (RULES, *messages("Refund?"))),
        ('[{"role": "cook"}]', messages('[{"role": "cook"}]')),
        ('[{"role": "user", "name": "Ann"}]', messages('[{"role": "user", "name": "Ann"}]')),
    ],
)
def test_lm_eval_keeps_a_chat_as_json(read_files, asked, item):
    row = {"doc_id": 0, "arguments": {"gen_args_0": {"arg_0": [asked]}}, "resps": [["No."]]}

    [answer] = read_files({"a": [row]}, model="P")

    assert answer.prompt.messages == item


@pytest.mark.parametrize("bad", [[said("usr", "Hi")], [said("user", "Hi"), 7]])
def test_a_bad_chat_is_one_bad_row_wherever_it_stands(read_files, bad):
    rows = [{"messages": bad}, {"messages": chat("Why?", "So.")}]

    found = read_files({"P": rows}, skip_bad_rows=True)

    assert ([type(one) for one in found], len(found.refusals)) == ([AnswerRecord], 1)
    with pytest.raises(BadFile, match=r"row 1: .*messages"):
        read_files({"P": rows})
