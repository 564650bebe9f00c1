"""A local model's prompts and calls, with chat templates written as functions."""

import json

import pytest

from arena.messages.parts import ToolCall, ToolDefinition, ToolResult
from arena.providers import Message
from arena.providers.local_chats import split_off_calls, templated_prompt, untemplated_prompt
from arena.providers.provider import Request
from arena.providers.streamed_calls import calls_of

CHAT = [
    Message("user", "Hi"),
    Message("assistant", [ToolCall("find", '{"n": 1}', "1")]),
    Message("tool", [ToolResult("Sent.", "1")]),
]
REQUEST = Request(CHAT, 9, tools=[ToolDefinition("find")])


class Tokenizer:
    def __init__(self, template):
        self.apply_chat_template = lambda chat, tools, **_: template(chat, tools)


def texts(chat):
    return " ".join(message["content"] for message in chat)


def test_a_template_gets_the_tools_and_arguments_as_objects():
    tokenizer = Tokenizer(lambda chat, tools: json.dumps(["<tool_call>", chat, tools]))

    _, chat, tools = json.loads(templated_prompt(REQUEST, tokenizer))

    assert chat[1]["tool_calls"][0]["function"] == {"name": "find", "arguments": {"n": 1}}
    assert tools[0]["function"]["name"] == "find"


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (lambda chat, tools: f"{chat}", "leaves out tools"),
        (lambda chat, tools: f"{chat} {tools}", "only calls in <tool_call> tags"),
        (lambda chat, tools: f"<tool_call> {texts(chat)} {tools}", "leaves out the calls"),
    ],
)
def test_a_template_that_would_lose_something_is_refused(template, cause):
    with pytest.raises(ValueError, match=cause):
        templated_prompt(REQUEST, Tokenizer(template))


def test_a_base_model_takes_no_tools():
    with pytest.raises(ValueError, match="no chat template"):
        untemplated_prompt(REQUEST)


def test_calls_are_taken_from_the_text_even_if_the_last_is_cut_off():
    whole, cut = '{"name": "find", "arguments": {"n":1}}', '{"name": "list", "argu'

    text, calls = split_off_calls(f"Wait.\n<tool_call>\n{whole}\n</tool_call>\n<tool_call>{cut}")

    assert text == "Wait."
    assert calls_of(calls) == [ToolCall("find", '{"n": 1}', "1"), ToolCall("list", cut, "2")]
