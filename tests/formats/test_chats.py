"""The reader of messages. Where a maker's package is installed, its own types check the input."""

import copy
import json
import random

import anthropic.types as claude
import pytest
from google.genai import types as gemini
from openai.types import responses
from openai.types.chat import ChatCompletionMessage
from pydantic import TypeAdapter

from arena.formats.chats.context import (
    read_documents,
    read_history,
    read_system,
    read_tools,
    with_columns,
)
from arena.formats.chats.messages import read_messages, read_reply
from arena.formats.json_stream import DECODER
from arena.formats.reading import FileReading
from arena.formats.remarks import RowRemarks
from arena.formats.row import BadRow, Row
from arena.messages.answers import written_texts
from arena.messages.parts import (
    Citation,
    DocumentPart,
    MediaPart,
    Message,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
    parts_of,
)
from arena.messages.serialize import from_json, to_json
from tests.support.rich_items import full_answer, full_item


def as_in_file(value):
    return DECODER.decode(json.dumps(value))


def read(given, reader=read_messages, remarks=None):
    row = Row(1, {}, FileReading(listener=remarks or RowRemarks()))
    return reader(row, as_in_file(given), "chat")


def made(kind, **fields):
    """Return the JSON that a maker's SDK writes for these fields, which it must find valid."""
    return TypeAdapter(kind).validate_python(fields).model_dump(mode="json")


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def block(kind, **fields):
    return made(claude.ContentBlock, type=kind, **fields)


def item(kind, **fields):
    return made(responses.ResponseOutputItem, type=kind, id="x_1", **fields)


def output_text(text, *annotations):
    content = [{"type": "output_text", "text": text, "annotations": annotations}]
    return item("message", role="assistant", status="completed", content=content)


def openai_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def result(text, number, is_error=False, *parts):
    return Message("tool", [ToolResult(text, number, is_error), *parts])


PLACE = {"town": "Tromsø", "days": 2}
SPELT = json.dumps(PLACE, separators=(",", ":"))
CALLS = [{"name": "weather", "arguments": PLACE}, {"name": "log", "arguments": {}}]
# Two calls at once. Where a format allows it, their results come in the other order.
EXPECTED = (
    Message("system", "Be brief."),
    Message("user", "Cold?"),
    Message(
        "assistant",
        [
            TextPart("Looking."),
            ToolCall("weather", '{"town": "Tromsø", "days": 2}', "1"),
            ToolCall("log", "{}", "2"),
        ],
    ),
    result('{"low": -3.5}', "1"),
    result("", "2"),
    Message("assistant", "Yes."),
)
SAME_CHAT = {
    "OpenAI": [
        said("developer", "Be brief."),
        said("user", [{"type": "text", "text": "Cold?"}]),
        made(
            ChatCompletionMessage,
            **said("assistant", "Looking."),
            tool_calls=[openai_call("call_a", "weather", SPELT), openai_call("call_b", "log", "")],
        ),
        said("tool", "", tool_call_id="call_b"),
        said("tool", '{"low":-3.5}', tool_call_id="call_a"),
        made(ChatCompletionMessage, **said("assistant", "Yes.")),
    ],
    "OpenAI's functions": [
        said("system", "Be brief."),
        said("user", "Cold?"),
        said("assistant", "Looking.", function_call={"name": "weather", "arguments": SPELT}),
        said("assistant", None, function_call={"name": "log", "arguments": "{}"}),
        said("function", None, name="log"),
        said("function", '{"low":-3.5}', name="weather"),
        said("assistant", "Yes."),
    ],
    "Responses": [
        said("developer", "Be brief."),
        said("user", [{"type": "input_text", "text": "Cold?"}], type="message"),
        item("reasoning", summary=[], encrypted_content="gAAA"),
        output_text("Looking."),
        item("function_call", call_id="a", name="weather", arguments=SPELT),
        item("function_call", call_id="b", name="log", arguments="{}"),
        item("function_call_output", call_id="b", output="", status="completed"),
        item("function_call_output", call_id="a", output='{"low":-3.5}', status="completed"),
        output_text("Yes."),
    ],
    "Anthropic": [
        said("system", "Be brief."),
        said("user", "Cold?"),
        said(
            "assistant",
            [
                block("redacted_thinking", data="EmwK"),
                block("text", text="Looking."),
                block("tool_use", id="toolu_a", name="weather", input=PLACE),
                block("tool_use", id="toolu_b", name="log", input={}),
            ],
        ),
        said(
            "user",
            [
                claude.ToolResultBlockParam(type="tool_result", tool_use_id="toolu_b"),
                claude.ToolResultBlockParam(
                    type="tool_result",
                    tool_use_id="toolu_a",
                    content=[{"type": "text", "text": '{"low":-3.5}'}],
                ),
            ],
        ),
        said("assistant", [block("text", text="Yes.")]),
    ],
    "Gemini": [
        gemini.Content(role=role, parts=parts).model_dump(mode="json", by_alias=True)
        for role, *parts in [
            ("system", {"text": "Be brief."}),
            ("user", {"text": "Cold?"}),
            (
                "model",
                {"text": "Looking."},
                {"function_call": {"name": "weather", "args": PLACE}, "thought_signature": b"x"},
                {"function_call": {"name": "log"}},
            ),
            (
                "user",
                {"function_response": {"name": "log"}},
                {"function_response": {"name": "weather", "response": {"low": -3.5}}},
            ),
            ("model", {"text": "Yes."}),
        ]
    ],
    "LLaMA-Factory": [
        {"from": role, "value": value}
        for role, value in [
            ("system", "Be brief."),
            ("human", "Cold?"),
            ("gpt", "Looking."),
            ("function_call", json.dumps(CALLS)),
            ("observation", '{"low":-3.5}'),
            ("observation", ""),
            ("gpt", "Yes."),
        ]
    ],
    "Hermes": [
        {"from": role, "value": value}
        for role, value in [
            ("system", "Be brief."),
            ("human", "Cold?"),
            ("gpt", f"Looking.\n<tool_call>\n{json.dumps(CALLS[0])}\n</tool_call>\n"),
            ("gpt", f"<tool_call>\n{CALLS[1]!r}\n</tool_call>"),
            (
                "tool",
                '<tool_response>\n{"name": "log", "content": ""}\n</tool_response>\n'
                '<tool_response>{"name": "weather", "content": {"low": -3.5}}</tool_response>',
            ),
            ("gpt", "Yes."),
        ]
    ],
    "Inspect AI": [
        said("system", "Be brief.", id="m1"),
        said("user", "Cold?", source="input"),
        said(
            "assistant",
            [
                {"type": "reasoning", "reasoning": "gAAA", "redacted": True},
                {"type": "text", "text": "Looking."},
            ],
            tool_calls=[
                {"id": "a", "function": "weather", "arguments": PLACE, "type": "function"},
                {"id": "b", "function": "log", "arguments": {}, "type": "function"},
            ],
        ),
        said("tool", "", tool_call_id="b", function="log"),
        said("tool", '{"low":-3.5}', tool_call_id="a", function="weather"),
        said("assistant", "Yes.", model="wren"),
    ],
    "OpenTelemetry": [
        {"role": role, "parts": parts}
        for role, *parts in [
            ("system", {"type": "text", "content": "Be brief."}),
            ("user", {"type": "text", "content": "Cold?"}),
            (
                "assistant",
                {"type": "text", "content": "Looking."},
                {"type": "tool_call", "id": "a", "name": "weather", "arguments": PLACE},
                {"type": "tool_call", "id": "b", "name": "log", "arguments": None},
            ),
            ("tool", {"type": "tool_call_response", "id": "b", "response": None}),
            ("tool", {"type": "tool_call_response", "id": "a", "response": {"low": -3.5}}),
            ("assistant", {"type": "text", "content": "Yes."}),
        ]
    ],
    "Pairena": to_json(EXPECTED),
}


@pytest.mark.parametrize("maker", SAME_CHAT)
def test_one_conversation_gives_equal_messages_in_every_format(maker):
    remarks = RowRemarks()

    assert read(SAME_CHAT[maker], remarks=remarks) == EXPECTED
    assert read(json.dumps(SAME_CHAT[maker])) == EXPECTED
    assert not remarks.notes()


def test_a_speaker_may_be_an_agent():
    chat = [{"speaker": "user", "text": "Hi"}, {"speaker": "agent", "text": "Yes?"}]

    assert read(chat) == (Message("user", "Hi"), Message("assistant", "Yes?"))


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ('{\n "z":1.50,"a":[1e3,\t"\\u00e9"]}', '{"z": 1.50, "a": [1e3, "é"]}'),
        ('{"order": "A-1', '{"order": "A-1'),
        ('{"eur": 4, "eur": 4000}', '{"eur": 4, "eur": 4000}'),
        ("[" * 5000, "[" * 5000),
    ],
    ids=["respelt", "malformed", "repeated key", "deep"],
)
def test_arguments_keep_their_order_and_numbers(written, kept):
    [message] = read([said("assistant", None, tool_calls=[openai_call("a", "pay", written)])])

    assert message.parts == (ToolCall("pay", kept, "1"),)


def test_a_custom_tools_input_is_free_text():
    call = {"id": "a", "type": "custom", "custom": {"name": "sql", "input": '{"a":1}'}}
    chat = [made(ChatCompletionMessage, role="assistant", tool_calls=[call])]
    items = [item("custom_tool_call", call_id="a", name="sql", input='{"a":1}')]

    assert read(chat) == read(items) == (Message("assistant", [ToolCall("sql", '{"a":1}', "1")]),)


@pytest.mark.parametrize(
    "failure",
    [
        said("user", [{"type": "tool_result", "content": "Denied", "is_error": True}]),
        said("tool", "", error={"type": "permission", "message": "Denied"}),
        {"type": "apply_patch_call_output", "status": "failed", "output": "Denied"},
    ],
)
def test_a_failed_result_is_marked(failure):
    call = said("assistant", None, tool_calls=[openai_call("a", "pay", "{}")])

    assert read([call, failure])[1] == result("Denied", "1", True)


def test_a_tools_own_json_is_not_taken_for_blocks():
    rows = [{"type": "file", "name": "a.txt"}, {"type": "text", "size": 3}]

    assert read([said("tool", rows)]) == (result(json.dumps(rows), ""),)


def test_a_call_that_got_no_result_does_not_take_a_later_one():
    def call(name):
        return {"from": "function_call", "value": json.dumps({"name": name})}

    chat = [call("a"), said("user", "Stop"), call("b"), {"from": "observation", "value": "ok"}]

    assert read(chat)[-1] == result("ok", "2")


def test_a_malformed_written_call_stays_as_written():
    [message] = read([{"from": "function_call", "value": '{"name": "pay", '}])

    assert message.parts == (ToolCall("tool", '{"name": "pay", ', "1"),)


def test_tags_are_text_unless_the_chat_shows_them_to_be_calls():
    text = 'Write <tool_call>{"name": "f"}</tool_call>.'

    assert read([{"from": "gpt", "value": text}]) == (Message("assistant", text),)


def test_plain_texts_are_joined_as_their_stored_digests_expect():
    parts = [
        "a",
        {"type": "thinking", "thinking": "Hm", "signature": "s"},
        {"type": "text", "text": ""},
        {"type": "text", "text": "b"},
        {"type": "reasoning", "reasoning": "Ah"},
    ]

    answer = read([said("assistant", parts), said("assistant", ""), said("assistant", "c")])

    assert written_texts(answer) == ["<think>Hm\nAh</think>\na\n\nb\n\nc"]


@pytest.mark.parametrize(
    "given",
    [
        [said("assistant", "No.", reasoning_content="Hm")],
        [made(ChatCompletionMessage, role="assistant", refusal="No.") | {"reasoning": "Hm"}],
        [said("assistant", [block("thinking", thinking="Hm", signature="s"), "No."])],
        [
            item("reasoning", summary=[{"type": "summary_text", "text": "Hm"}]),
            said("assistant", [{"type": "refusal", "refusal": "No."}]),
        ],
        [{"role": "model", "parts": [{"text": "Hm", "thought": True}, {"text": "No."}]}],
        {"thought": "Hm", "answer": "No."},
    ],
)
def test_reasoning_stays_apart_and_a_refusal_is_text(given):
    assert read(given, read_reply) == (
        Message("assistant", [ReasoningPart("Hm"), TextPart("No.")]),
    )


PDF = {"type": "document", "source": {"type": "url", "url": "https://a.example/a.pdf"}}
POLICY = claude.DocumentBlockParam(
    type="document",
    title="Policy",
    source={"type": "text", "media_type": "text/plain", "data": "30 days."},
)
FOUND = claude.SearchResultBlockParam(
    type="search_result", source="kb://7", title="Fees", content=[{"type": "text", "text": "Free."}]
)
IN_POLICY = {"type": "char_location", "cited_text": "30 days.", "document_index": 1}
IN_FOUND = {"type": "search_result_location", "cited_text": "Free.", "search_result_index": 0}
CITING_CHAT = [
    said("user", [FOUND, PDF, POLICY, {"type": "text", "text": "Returns?"}]),
    said(
        "assistant",
        [
            block("text", text="You have "),
            block(
                "text",
                text="30 days",
                citations=[IN_POLICY | {"start_char_index": 0, "end_char_index": 8}],
            ),
            block(
                "text",
                text=", at no cost",
                citations=[
                    IN_FOUND | {"source": "kb://7", "start_block_index": 0, "end_block_index": 1}
                ],
            ),
            block("text", text="."),
        ],
    ),
]


def test_anthropics_cited_text_is_one_sentence_again():
    asked, answer = read(CITING_CHAT)

    assert parts_of([asked], DocumentPart) == [
        DocumentPart("Free.", "Fees", "kb://7"),
        DocumentPart("30 days.", "Policy"),
    ]
    citations = (Citation(16, 1, "30 days."), Citation(28, 0, "Free.", url="kb://7"))
    assert answer.parts == (TextPart("You have 30 days, at no cost.", citations),)


PAGE = {"title": "Fjords", "url": "https://a.example/f"}
SPAN = PAGE | {"start_index": 0, "end_index": 5}
SEARCHES = {
    "Anthropic": said(
        "assistant",
        [
            block("server_tool_use", id="srv_1", name="web_search", input={"query": "fjord"}),
            block(
                "web_search_tool_result",
                tool_use_id="srv_1",
                content=[PAGE | {"type": "web_search_result", "encrypted_content": "Eq"}],
            ),
            block(
                "text",
                text="Deep.",
                citations=[
                    PAGE
                    | {
                        "type": "web_search_result_location",
                        "cited_text": "",
                        "encrypted_index": "E",
                    }
                ],
            ),
            block("text", text=" Very."),
        ],
    ),
    "Responses": [
        item(
            "web_search_call",
            status="completed",
            action={"type": "search", "query": "fjord", "queries": ["fjord"]},
            results=[PAGE | {"type": "text_result"}],
        ),
        output_text("Deep. Very.", SPAN | {"type": "url_citation"}),
    ],
}


@pytest.mark.parametrize("maker", SEARCHES)
def test_a_providers_own_search_is_a_call_with_a_result(maker):
    assert read(SEARCHES[maker], read_reply) == (
        Message("assistant", [ToolCall("web_search", '{"query": "fjord"}', "1")]),
        result("", "1", False, DocumentPart("", **PAGE)),
        Message("assistant", [TextPart("Deep. Very.", (Citation(5, 0, **PAGE),))]),
    )


def test_openais_annotations_and_inspects_citations_are_alike():
    annotation = {"type": "url_citation", "url_citation": SPAN}
    message = made(
        ChatCompletionMessage, **said("assistant", "Deep. So."), annotations=[annotation]
    )
    cited = PAGE | {"type": "url", "cited_text": [0, 5]}
    blocks = [{"type": "text", "text": "Deep. So.", "citations": [cited]}]

    expected = (Message("assistant", [TextPart("Deep. So.", (Citation(5, **PAGE),))]),)
    assert read(message, read_reply) == read(blocks, read_reply) == expected


DONE = {"status": "completed"}
MCP = {"name": "find", "arguments": '{"q":1}', "server_label": "s"}
RUN = block("server_tool_use", id="s", name="bash_code_execution", input={"command": "ls"})
RAN = {"type": "bash_code_execution_result", "content": [], "stdout": "", "stderr": "No"}
HOSTED = {
    "file search": (
        [item("file_search_call", **DONE, queries=["q"], results=[{"filename": "a", "text": "A"}])],
        ToolCall("file_search", '{"queries": ["q"]}', "1"),
        result("", "1", False, DocumentPart("A", "a")),
    ),
    "code": (
        [
            item(
                "code_interpreter_call",
                **DONE,
                code="1+1",
                container_id="cntr_1",
                outputs=[{"type": "logs", "logs": "2"}, {"type": "image", "url": "plot.png"}],
            )
        ],
        ToolCall("code_interpreter", '{"code": "1+1"}', "1"),
        result("2", "1", False, MediaPart("image", "plot.png")),
    ),
    "MCP": (
        [item("mcp_call", **MCP, error={"type": "http_error", "code": 502, "message": "Down"})],
        ToolCall("find", '{"q": 1}', "1"),
        result("Down", "1", True),
    ),
    "approval": (
        [
            item("mcp_approval_request", **MCP),
            item("mcp_approval_response", approval_request_id="x_1", approve=False),
        ],
        ToolCall("find", '{"q": 1}', "1"),
        result("Not approved.", "1"),
    ),
    "shell": (
        [
            item("shell_call", **DONE, call_id="c", action={"commands": ["ls"]}),
            item(
                "shell_call_output",
                **DONE,
                call_id="c",
                output=[{"stdout": "", "stderr": "No", "outcome": {"type": "timeout"}}],
            ),
        ],
        ToolCall("shell", '{"commands": ["ls"]}', "1"),
        result("No", "1", True),
    ),
    "picture": (
        [item("image_generation_call", **DONE, result="AAAA")],
        ToolCall("image_generation", "{}", "1"),
        result("", "1", False, MediaPart("image", "data:image/png;base64,AAAA")),
    ),
    "Anthropic's shell": (
        [
            RUN,
            block(
                "bash_code_execution_tool_result", tool_use_id="s", content=RAN | {"return_code": 2}
            ),
        ],
        ToolCall("bash_code_execution", '{"command": "ls"}', "1"),
        result("No", "1", True),
    ),
    "Anthropic's fetch": (
        [
            block("server_tool_use", id="s", name="web_fetch", input={}),
            block(
                "web_fetch_tool_result",
                tool_use_id="s",
                content={"type": "web_fetch_result", "url": "https://a.example", "content": POLICY},
            ),
        ],
        ToolCall("web_fetch", "{}", "1"),
        result("", "1", False, DocumentPart("30 days.", "Policy", "https://a.example")),
    ),
    "Anthropic's error": (
        [
            block("server_tool_use", id="s", name="web_search", input={}),
            block(
                "web_search_tool_result",
                tool_use_id="s",
                content={"type": "web_search_tool_result_error", "error_code": "unavailable"},
            ),
        ],
        ToolCall("web_search", "{}", "1"),
        result("unavailable", "1", True),
    ),
    "Inspect's": (
        [MCP | {"type": "tool_use", "tool_type": "mcp_call", "id": "s", "result": "Found"}],
        ToolCall("find", '{"q": 1}', "1"),
        result("Found", "1"),
    ),
}


@pytest.mark.parametrize("tool", HOSTED)
def test_other_tools_that_a_provider_runs(tool):
    given, call, outcome = HOSTED[tool]

    assert read(given, read_reply) == (Message("assistant", [call]), outcome)


PNG = "data:image/png;base64,AAAA"
MEDIA = [
    ({"type": "image_url", "image_url": {"url": PNG}}, MediaPart("image", PNG)),
    ({"type": "input_image", "image_url": PNG}, MediaPart("image", PNG)),
    ({"type": "image", "image": PNG}, MediaPart("image", PNG)),
    (
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
        MediaPart("image", PNG),
    ),
    ({"inlineData": {"mimeType": "image/png", "data": "AAAA"}}, MediaPart("image", PNG)),
    (
        {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"},
        MediaPart("image", PNG),
    ),
    ({"type": "uri", "modality": "video", "uri": "gs://a/b"}, MediaPart("video", "gs://a/b")),
    (
        {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
        MediaPart("audio", "data:audio/wav;base64,AAAA"),
    ),
    ({"type": "file", "file": {"file_id": "file-7"}}, MediaPart("file", "file-7")),
    (PDF, MediaPart("file", "https://a.example/a.pdf")),
    (
        {"type": "input_file", "filename": "a.txt", "file_data": "data:text/plain;base64,SGk="},
        DocumentPart("Hi", "a.txt"),
    ),
]


@pytest.mark.parametrize(("given", "part"), MEDIA)
def test_media_keep_their_source(given, part):
    assert read([said("user", [given])]) == (Message("user", [part]),)


def test_a_picture_beside_a_reply_is_kept():
    reply = {"role": "assistant", "content": "", "images": [MEDIA[0][0]]}

    assert read([reply]) == (Message("assistant", [MediaPart("image", PNG)]),)


def test_code_that_gemini_ran_is_a_step():
    parts = [
        {"executableCode": {"language": "PYTHON", "code": "1 / 0"}},
        {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "By zero"}},
    ]

    assert read([{"role": "model", "parts": parts}]) == (
        Message("assistant", [ToolCall("code_execution", '{"code": "1 / 0"}', "1")]),
        Message("tool", [ToolResult("By zero", "1", is_error=True)]),
    )


def test_nothing_unknown_is_dropped_unsaid():
    remarks = RowRemarks()
    cited = {"type": "text", "text": "So.", "annotations": [{"type": "file_path", "index": 0}]}
    chat = [{"type": "item_reference", "id": "a"}, said("assistant", [{"type": "smell"}, cited])]
    chat.append({"role": "assistant", "message": "Lost"})

    kept = [MediaPart("unknown", '{"type": "smell"}'), TextPart("So.")]
    assert read(chat, remarks=remarks) == (Message("assistant", kept),)
    assert read(to_json([Message("user", kept)])) == (Message("user", kept),)
    assert remarks.notes() == [
        "An item of type 'item_reference' is left out: row 1.",
        "A part of type 'smell' is shown only as a placeholder: row 1.",
        "A citation of type 'file_path' names no source, and is left out: row 1.",
        "A message has no content, value, text or parts, and is read as empty: row 1.",
    ]


@pytest.mark.parametrize("messages", [full_item("owl"), full_answer("owl")], ids=["item", "answer"])
def test_pairenas_own_json_reads_back_exactly(messages):
    assert read(to_json(messages)) == messages


def test_pairenas_own_json_is_not_normalised():
    call = ToolCall("pay", '{"a":1}', "7")
    messages = (
        Message("assistant", [call, TextPart("a")]),
        Message("user", ()),
        result("{ }", "7"),
    )

    assert read(to_json(messages)) == messages


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (said("user", [{"type": "reasoning", "text": "Hm"}]), "user message cannot hold this reas"),
        (said("user", [{"type": "tool_call", "name": "f"}]), "user message cannot hold this tool"),
        (said("assistant", [{"type": "tool_call", "id": "1"}]), "in chat, a tool call has no name"),
        (said("user", [{"type": "text", "text": ["a"]}]), "in chat, text must be text"),
        ("Hi", "chat must be a list such as"),
    ],
)
def test_a_message_that_makes_no_sense_is_refused(message, problem):
    with pytest.raises(BadRow, match=problem):
        read([message])


def test_a_stored_citation_cannot_point_beyond_its_text():
    text = {"type": "text", "text": "So.", "citations": [{"position": 99, "title": "A"}]}

    assert read([said("assistant", [text])])[0].parts[0].citations == (Citation(3, title="A"),)


SCHEMA = {"type": "object", "properties": {"z": {"maximum": 9}, "a": {}}}
TOOL = {"name": "f", "description": "Does."}
TOOLS = [
    [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}],
    [made(responses.FunctionTool, type="function", **TOOL, parameters=SCHEMA)],
    [claude.ToolParam(**TOOL, input_schema=SCHEMA)],
    [{"functionDeclarations": [TOOL | {"parametersJsonSchema": SCHEMA}]}],
    json.dumps([TOOL | {"parameters": SCHEMA}]),
]


@pytest.mark.parametrize("given", TOOLS)
def test_a_tool_is_the_same_in_every_format(given):
    assert read(given, read_tools) == (ToolDefinition("f", "Does.", json.dumps(SCHEMA)),)


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (
            [{"type": "text", "text": "a", "cache_control": {}}, {"type": "text", "text": "b"}],
            "a\nb",
        ),
        ('[{"type": "text", "content": "a"}]', "a"),
        ({"parts": [{"text": "a"}]}, "a"),
        ('{"persona":"pirate"}', '{"persona":"pirate"}'),
        ('[{"type": "rule", "must": "rhyme"}]', '[{"type": "rule", "must": "rhyme"}]'),
    ],
)
def test_a_system_prompt_is_a_text_or_blocks(given, text):
    assert read(given, read_system) == (TextPart(text),)


@pytest.mark.parametrize(
    ("given", "documents"),
    [
        ("[1] Owls fly.", [("[1] Owls fly.",)]),
        ('["a", "", "b"]', [("a",), ("b",)]),
        (
            [{"page_content": "a"}, {"title": "T", "text": "b", "url": "u"}],
            [("a",), ("b", "T", "u")],
        ),
        ({"order": 7}, [('{"order": 7}',)]),
        ([POLICY], [("30 days.", "Policy")]),
        (" ", []),
    ],
)
def test_documents_are_texts_or_objects(given, documents):
    assert read(given, read_documents) == tuple(DocumentPart(*one) for one in documents)


def test_columns_join_the_opening_and_repeat_nothing():
    cells = {"system": "Be brief. ", "tools": ["f"], "history": [["Hi", "Yes?"]], "context": "Doc"}

    assert with_columns(Row(1, cells), EXPECTED[:2]) == (
        Message("system", [TextPart("Be brief."), ToolDefinition("f")]),
        Message("user", "Hi"),
        Message("assistant", "Yes?"),
        Message("user", [DocumentPart("Doc"), TextPart("Cold?")]),
    )


def test_json_that_is_nested_too_deeply_inside_a_text_is_refused():
    nested = '[{"type": "search_result", "content": ' * 400 + '"a"' + "}]" * 400

    with pytest.raises(BadRow, match="nested too deeply"):
        read(f'[{{"role": "user", "content": {nested}}}]')


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places_in(value[key])


def test_any_damage_gives_a_row_error_or_messages_that_can_be_stored():
    rng = random.Random(19)
    samples = [
        *SAME_CHAT.values(),
        *(given for given, _, _ in HOSTED.values()),
        *TOOLS[:-1],
        [SEARCHES["Anthropic"], *SEARCHES["Responses"]],
        CITING_CHAT,
        [said("user", [given for given, _ in MEDIA])],
        to_json(full_answer("owl")),
    ]
    oddities = [
        None,
        True,
        -1,
        1e99,
        "",
        "\0\ud800",
        "[",
        "tool",
        [],
        [[]],
        [None],
        {},
        {"type": []},
    ]
    pieces = [holder[key] for holder, key in places_in(samples)]
    readers = [read_messages, read_reply, read_history, read_system, read_tools, read_documents]
    outcomes = []
    for _ in range(1500):
        given = json.loads(json.dumps(rng.choice(samples)))
        for holder, key in rng.choices(list(places_in(given)), k=2):
            holder[key] = copy.deepcopy(rng.choice(rng.choice([oddities, pieces])))
        try:
            found = read(given, rng.choice([read_messages, rng.choice(readers)]))
        except BadRow:
            outcomes.append("refused")
            continue
        outcomes.append("read")
        is_chat = all(isinstance(one, Message) for one in found)
        messages = found if is_chat else (Message("system", found),)
        stored = json.dumps(to_json(messages), ensure_ascii=False).encode()
        assert b"\\u0000" not in stored.replace(b"\\\\", b"")
        assert from_json(json.loads(stored)) == messages

    assert min(map(outcomes.count, ("read", "refused"))) > 200


@pytest.mark.parametrize(("role", "count"), [("user", 1), ("assistant", 1), ("function", 0)])
def test_a_speakers_name_is_noted_but_not_a_tools(role, count):
    remarks = RowRemarks()

    read([said("user", "Plan it."), said(role, "Done.", name="planner")], remarks=remarks)

    assert sum("speaker's name" in note for note in remarks.notes()) == count
