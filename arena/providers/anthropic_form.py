"""A request's messages and tools in the form of Anthropic's Messages API."""

import json
from itertools import groupby
from typing import Any

from arena.messages.json_objects import schema_of
from arena.messages.openai_form import call_id
from arena.messages.parts import (
    MediaPart,
    Message,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
    parts_of,
)
from arena.providers.pictures import picture_of
from arena.providers.provider import Request


def anthropic_messages(request: Request) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    for is_results, run in groupby(request.turns, lambda message: message.role == "tool"):
        if is_results:  # those of parallel calls must share one message
            messages.append({"role": "user", "content": [_result(message) for message in run]})
        else:
            messages += [{"role": one.role, "content": _content(one)} for one in run]
    return messages


def anthropic_tool_fields(request: Request) -> dict[str, Any]:
    """A history with calls needs tools. If none is offered, those are named and forbidden."""
    if request.tools:
        return {"tools": [_tool(tool) for tool in request.tools]}
    called = dict.fromkeys(call.name for call in parts_of(request.messages, ToolCall))
    if not called:
        return {}
    tools = [_tool(ToolDefinition(name)) for name in called]
    return {"tools": tools, "tool_choice": {"type": "none"}}


def _tool(tool: ToolDefinition) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "input_schema": schema_of(tool)}


def _content(message: Message) -> str | list[dict[str, Any]]:
    if all(isinstance(part, TextPart) for part in message.parts):
        return message.text
    return _blocks(message)


def _blocks(message: Message) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    for part in message.parts:
        if isinstance(part, TextPart | ToolResult) and part.text.strip():  # a blank one is refused
            blocks.append({"type": "text", "text": part.text})
        elif isinstance(part, ToolCall):
            call = {"id": call_id(part.id), "name": part.name, "input": json.loads(part.arguments)}
            blocks.append({"type": "tool_use", **call})
        elif isinstance(part, MediaPart):
            picture = picture_of(part)
            source = {"type": "base64", "media_type": picture.media_type, "data": picture.base64}
            blocks.append({"type": "image", "source": source})
    return blocks


def _result(message: Message) -> dict[str, Any]:
    [result] = parts_of([message], ToolResult)
    block: dict[str, Any] = {"type": "tool_result", "tool_use_id": call_id(result.id)}
    if result.is_error:  # which is refused without content
        block |= {"is_error": True, "content": "Error"}
    if content := _blocks(message):
        block["content"] = content
    return block
