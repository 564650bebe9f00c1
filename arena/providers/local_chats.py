"""A local model's prompt from its chat template, and its tool calls from its text."""

import json
import re
from collections.abc import Sequence
from typing import Any

from arena.messages.json_objects import json_object
from arena.messages.openai_form import openai_messages
from arena.providers.provider import Request
from arena.providers.streamed_calls import CallFragment
from arena.providers.template_form import template_messages

CALL_TAGS = _OPENING, _CLOSING = "<tool_call>", "</tool_call>"
# The token limit may have cut off the last call.
_CALL = re.compile(rf"{_OPENING}(.*?)(?:{_CLOSING}|\Z)", re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"]*)"')
_USE_A_SERVER = "Use another model, or serve this one with vLLM or llama.cpp."


def untemplated_prompt(request: Request) -> str:
    """Return the text that a base model simply goes on with."""
    if request.has_tool_use:
        raise ValueError("The model has no chat template, so it cannot be given tools or calls.")
    return "\n\n".join(message["content"] for message in openai_messages(request.messages))


def templated_prompt(request: Request, tokenizer: Any) -> str:
    """Return the prompt. A template ignores what it does not know, so that is checked."""

    def render(chat: Sequence[dict[str, Any]], tools: list[dict[str, Any]]) -> str:
        options = {"tools": tools or None, "add_generation_prompt": True, "tokenize": False}
        return str(tokenizer.apply_chat_template(chat, **options))

    chat, tools = template_messages(request.messages), request.openai_tools
    prompt = render(chat, tools)
    if tools and prompt == render(chat, []):
        raise ValueError("The model's chat template leaves out tools.")
    if tools and _OPENING not in prompt:
        raise ValueError(f"Pairena reads only calls in {_OPENING} tags. {_USE_A_SERVER}")
    no_calls = [{"role": one["role"], "content": one["content"]} for one in chat]
    if no_calls != chat and prompt == render(no_calls, tools):
        raise ValueError("The model's chat template leaves out the calls in the history.")
    return prompt


def split_off_calls(text: str) -> tuple[str, list[CallFragment]]:
    """Return the text without its calls, and those calls."""
    calls = [_call(index, written.strip()) for index, written in enumerate(_CALL.findall(text))]
    return (_CALL.sub("", text).rstrip() if calls else text), calls


def _call(index: int, written: str) -> CallFragment:
    call = json_object(written) or {}
    if call.keys() == {"name", "arguments"}:
        return CallFragment(str(call["name"]), json.dumps(call["arguments"]), index)
    name = _NAME.search(written)
    return CallFragment(name[1] if name else "", written, index)
