"""Tools, calls, documents and pictures, in each provider's form."""

import json
from base64 import b64encode

import pytest

from arena.messages.parts import (
    DocumentPart,
    MediaPart,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from arena.providers import Fault, Finish, Message, ProviderError
from arena.providers.records import likely_input_tokens, most_input_tokens
from arena.providers.sendable import sendable
from tests.support.model_server import Anthropic, Call, End, OpenAI, Plain, Raw, Think

every_provider = pytest.mark.parametrize("kind", ["openai", "anthropic", "gemini"])
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}
FIND = ToolDefinition("find", "Find an order.", json.dumps(SCHEMA))
PIXELS = b64encode(b"pixels").decode()
PICTURE = MediaPart("image", f"data:image/png;base64,{PIXELS}")
WITH_TOOLS = [Message("system", [FIND]), Message("user", "Where is A-17?")]
CHAT = [
    Message("system", [TextPart("Be kind."), FIND]),
    Message("user", [DocumentPart("30 days.", "Returns", "https://a.example"), TextPart("Hi")]),
    Message(
        "assistant",
        [
            ReasoningPart("Hm."),
            ToolCall("find", '{"order_id": "A"}', "x"),
            ToolCall("find", id="y"),
        ],
    ),
    Message("tool", [ToolResult("No id", "y", is_error=True)]),
    Message("tool", [ToolResult("", "x"), DocumentPart("Sent.")]),
    Message("assistant", "It was sent."),
    Message("user", [PICTURE, TextPart("This?")]),
]
ASKED = "<documents>\n[1] Returns https://a.example\n30 days.\n</documents>\n\nHi"
FOUND = "<documents>\n[2]\nSent.\n</documents>"


@pytest.fixture
def ask(use):
    def ask(kind, chat, *replies, **options):
        return use(kind, *replies or [["Yes."]], action=lambda one: one.complete(chat), **options)

    return ask


def said(text):
    return {"type": "text", "text": text}


def test_openai_gets_every_part(ask, models):
    ask("openai", CHAT, system_prompt="Be brief.")

    body = models.seen[0].body
    calls = [
        {
            "id": f"call0000{number}",
            "type": "function",
            "function": {"name": "find", "arguments": text},
        }
        for number, text in [(1, '{"order_id": "A"}'), (2, "{}")]
    ]
    picture = {"type": "image_url", "image_url": {"url": PICTURE.source}}
    assert body["messages"] == [
        {"role": "system", "content": "Be brief.\n\nBe kind."},
        {"role": "user", "content": ASKED},
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "content": FOUND, "tool_call_id": "call00001"},
        {"role": "tool", "content": "Error: No id", "tool_call_id": "call00002"},
        {"role": "assistant", "content": "It was sent."},
        {"role": "user", "content": [picture, said("This?")]},
    ]
    function = {"name": "find", "description": "Find an order.", "parameters": SCHEMA}
    assert body["tools"] == [{"type": "function", "function": function}]


def test_anthropic_gets_every_part(ask, models):
    ask("anthropic", CHAT, system_prompt="Be brief.")

    body = models.seen[0].body
    calls = [
        {"type": "tool_use", "id": "call00001", "name": "find", "input": {"order_id": "A"}},
        {"type": "tool_use", "id": "call00002", "name": "find", "input": {}},
    ]
    results = [
        {"type": "tool_result", "tool_use_id": "call00001", "content": [said(FOUND)]},
        {
            "type": "tool_result",
            "tool_use_id": "call00002",
            "content": [said("No id")],
            "is_error": True,
        },
    ]
    source = {"type": "base64", "media_type": "image/png", "data": PIXELS}
    assert body["system"] == "Be brief.\n\nBe kind."
    assert body["messages"] == [
        {"role": "user", "content": ASKED},
        {"role": "assistant", "content": calls},
        {"role": "user", "content": results},
        {"role": "assistant", "content": "It was sent."},
        {"role": "user", "content": [{"type": "image", "source": source}, said("This?")]},
    ]
    assert body["tools"] == [
        {"name": "find", "description": "Find an order.", "input_schema": SCHEMA}
    ]
    assert "tool_choice" not in body


def test_gemini_gets_every_part(ask, models):
    ask("gemini", CHAT, system_prompt="Be brief.")

    body = models.seen[0].body
    unsigned = {"thoughtSignature": "skip_thought_signature_validator"}
    calls = [
        {"functionCall": {"name": "find", "args": arguments}, **unsigned}
        for arguments in ({"order_id": "A"}, {})
    ]
    results = [
        {"functionResponse": {"name": "find", "response": response}}
        for response in ({"output": FOUND}, {"error": "No id"})
    ]
    picture = {"inlineData": {"data": PIXELS, "mime_type": "image/png"}}
    assert body["systemInstruction"]["parts"] == [{"text": "Be brief.\n\nBe kind."}]
    assert body["contents"] == [
        {"role": "user", "parts": [{"text": ASKED}]},
        {"role": "model", "parts": calls},
        {"role": "user", "parts": results},
        {"role": "model", "parts": [{"text": "It was sent."}]},
        {"role": "user", "parts": [picture, {"text": "This?"}]},
    ]
    declared = {"name": "find", "description": "Find an order.", "parameters_json_schema": SCHEMA}
    assert body["tools"] == [{"functionDeclarations": [declared]}]


def test_anthropic_is_told_of_the_tools_in_a_history_and_may_not_call_them(ask, models):
    ask("anthropic", CHAT[1:])

    body = models.seen[0].body
    assert [tool["name"] for tool in body["tools"]] == ["find"]
    assert body["tools"][0]["input_schema"] == {"type": "object", "properties": {}}
    assert body["tool_choice"] == {"type": "none"}


def test_a_broken_history_is_mended_and_loses_nothing():
    chat = [
        Message("assistant", "Welcome!"),
        Message("user", "Hi"),
        Message("assistant", [ToolCall("find", '{"order', "a"), ToolCall("find", id="b")]),
        Message("tool", [ToolResult("Whose?", "z")]),
        Message("tool", [ToolResult("", "b")]),
        Message("user", "Well?"),
    ]

    wrapped = json.dumps({"malformed_arguments": '{"order'})
    assert sendable(chat) == (
        Message("user", "(Begin.)"),
        *chat[:2],
        Message("assistant", [ToolCall("find", wrapped, "1"), ToolCall("find", id="2")]),
        Message("tool", [ToolResult("(No result.)", "1")]),
        Message("tool", [ToolResult("", "2")]),
        Message("assistant", "(Says nothing.)"),
        Message("user", map(TextPart, ["A tool's result:", "Whose?", "Well?"])),
    )
    assert sendable(sendable(chat)) == sendable(chat)


def test_anthropic_gets_no_empty_text_for_an_empty_result(ask, models):
    calls = Message("assistant", [ToolCall("find", id="1"), ToolCall("find", id="2")])
    results = [ToolResult("", "1"), ToolResult("", "2", is_error=True)]

    ask("anthropic", [*WITH_TOOLS, calls, *(Message("tool", [one]) for one in results)])

    sent = models.seen[0].body["messages"][-1]["content"]
    assert [one.get("content") for one in sent] == [None, "Error"]


def test_a_picture_in_a_result_goes_only_to_providers_that_take_it(ask, models):
    call = Message("assistant", [ToolCall("find", id="1")])
    chat = [*WITH_TOOLS, call, Message("tool", [ToolResult("Here.", "1"), PICTURE])]

    for kind in ("anthropic", "gemini"):
        ask(kind, chat)
    with pytest.raises(ProviderError, match="a picture in a message of the tool"):
        ask("openai", chat)

    assert [PIXELS in json.dumps(one.body) for one in models.seen] == [True, True]


@every_provider
@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (MediaPart("image", "cat.png"), "fetches no address"),
        (MediaPart("image", "data:image/png;base64,?"), "not valid base64"),
        (MediaPart("audio", "data:audio/wav;base64,AAAA"), "holds audio"),
        (MediaPart("unknown", '{"type": "smell"}'), "holds a part of an unknown type"),
        (ToolDefinition("find", parameters="[]"), "find are not a JSON object"),
    ],
)
def test_what_cannot_be_sent_fails_that_prompt_before_any_request(ask, models, kind, part, cause):
    with pytest.raises(ProviderError, match=cause) as raised:
        ask(kind, [Message("user", [part, TextPart("What?")])])

    assert (raised.value.fault, models.seen) == (Fault.REQUEST, [])


def test_extra_fields_never_replace_the_prompts_tools(ask):
    with pytest.raises(ProviderError, match="Both the prompt and"):
        ask("anthropic", WITH_TOOLS, extra={"tools": []})


@every_provider
def test_parallel_calls_are_a_whole_answer_in_one_shape(ask, kind):
    steps = [Call("find", '{"order_id":"\\u00e9"}'), Call("find", "", 1), Call("list", "{}", 2)]

    reply = ask(kind, WITH_TOOLS, [Think("Hm."), "\n\n", *steps, End("call")])

    calls = [
        ToolCall("find", '{"order_id": "é"}', "1"),
        ToolCall("find", id="2"),
        ToolCall("list", id="3"),
    ]
    assert reply.message == Message("assistant", [ReasoningPart("Hm."), *calls])
    assert reply.finish == Finish.STOP


def fragment(name=None, arguments=None, **more):
    call = {"function": {"name": name, "arguments": arguments}, **more}
    return Raw(OpenAI().chunk({"tool_calls": [call]}))


START, END, WHOLE = '{"n"', ": 1}", '{"n": 1}'
DIALECTS = {
    "interleaved": [
        fragment("f", START, index=0, id="a"),
        fragment("f", START, index=1, id="b"),
        fragment(None, END, index=0),
        fragment(None, END, index=1),
    ],
    "no index": [fragment("f", START, id="a"), fragment(None, END), fragment("f", WHOLE, id="b")],
    "one index": [fragment("f", WHOLE, index=0, id="a"), fragment("f", WHOLE, index=0, id="b")],
    "one id": [fragment("f", WHOLE, index=0, id="null"), fragment("f", WHOLE, index=1, id="null")],
    "neither": [fragment("f", START), fragment(None, END), fragment("f"), fragment(None, WHOLE)],
    "repeated name": [
        *(fragment("f", text, index=0, id="a") for text in (START, END, "")),
        fragment("f", WHOLE, index=1, id="b"),
    ],
    "objects": [fragment("f", {"n": 1}), fragment("f", {"n": 1})],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_calls_are_told_apart_however_a_server_streams_them(ask, dialect):
    reply = ask("openai", WITH_TOOLS, DIALECTS[dialect])

    assert reply.calls == [ToolCall("f", WHOLE, "1"), ToolCall("f", WHOLE, "2")]


@pytest.mark.parametrize(
    ("kind", "reason"), [("openai", "length"), ("openai", "call"), ("anthropic", "length")]
)
def test_a_call_that_the_token_limit_cuts_is_kept_as_cut_off(ask, kind, reason):
    reply = ask(kind, WITH_TOOLS, [Call("find", START), End(reason)], max_tokens=7)

    assert (reply.calls, reply.finish) == ([ToolCall("find", START, "1")], Finish.LENGTH)


def test_a_tool_that_anthropic_runs_itself_is_no_call(ask):
    search = Anthropic().call(Call("web_search", WHOLE), kind="server_tool_use")

    assert ask("anthropic", WITH_TOOLS, [*map(Raw, search), "Found."]).calls == []


def test_gemini_says_when_it_withholds_a_faulty_call(ask):
    with pytest.raises(ProviderError, match="withheld a faulty tool call"):
        ask("gemini", WITH_TOOLS, [End("MALFORMED_FUNCTION_CALL")])


def test_a_call_alone_is_no_answer_to_a_chat_without_tools(ask):
    with pytest.raises(ProviderError, match="only called a tool"):
        ask("openai", WITH_TOOLS[1:], [Call("find", "{}"), End("call")])


LONG = "word " * 2000


@pytest.mark.parametrize(
    "message",
    [
        Message("system", [ToolDefinition("find", LONG)]),
        Message("system", [ToolDefinition("find", parameters=json.dumps({"title": LONG}))]),
        Message("user", [DocumentPart("", LONG)]),
        Message("assistant", [ToolCall("find", LONG)]),
        Message("tool", [ToolResult(LONG)]),
    ],
)
def test_every_part_counts_towards_the_estimate_and_the_bound(ask, message):
    chat = [*WITH_TOOLS, message]

    counted = ask("openai", chat, ["Yes.", End(usage=False)]).usage.input_tokens

    assert 2500 < counted == likely_input_tokens(chat) < 2600
    assert most_input_tokens(chat) > len(LONG)


def test_a_picture_counts_for_the_same_whatever_its_size():
    large = MediaPart("image", PICTURE.source + "AAAA" * 100_000)

    for count in (likely_input_tokens, most_input_tokens):
        assert count([Message("user", [large])]) == count([Message("user", [PICTURE])]) >= 1000


def test_ollama_is_asked_about_every_part_in_its_own_form(ask, models):
    chat = [*CHAT[:3], Message("tool", [ToolResult(LONG, "x")]), *CHAT[5:]]
    answer = [Raw({"system_fingerprint": "fp_ollama"}), "Yes."]
    too_long = Plain(400, {"error": "the prompt is longer than the context"})

    with pytest.raises(ProviderError, match="cut the prompt"):
        ask("openai", chat, answer, [too_long])

    first, check = (one.body for one in models.seen)
    assert check["tools"] == first["tools"]
    assert check["messages"][2]["tool_calls"][0]["function"]["arguments"] == {"order_id": "A"}
    assert check["messages"][-1] == {"role": "user", "content": "This?", "images": [PIXELS]}
