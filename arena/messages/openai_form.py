"""Messages in the form of OpenAI's chat completions, for requests and for exports."""

from collections.abc import Iterable
from typing import Any

from arena.messages.documents_as_text import with_documents_as_text
from arena.messages.json_objects import schema_of
from arena.messages.parts import (
    MediaPart,
    Message,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
    parts_of,
    without,
)


def openai_messages(messages: Iterable[Message]) -> list[dict[str, Any]]:
    """Return the `messages` field. Reasoning and media other than pictures are in vLLM's form."""
    chat = with_documents_as_text(without(messages, ToolDefinition))
    return [_message(message) for message in chat]


def openai_tools(messages: Iterable[Message]) -> list[dict[str, Any]]:
    """Return the `tools` field, for the tools that the messages define."""
    tools = parts_of(messages, ToolDefinition)
    return [{"type": "function", "function": _function(tool)} for tool in tools]


def call_id(number: str) -> str:
    """Return an id of nine letters and digits, as Mistral takes no other."""
    return f"call{number:0>5}"


def result_in_words(result: ToolResult) -> str:
    """Say in words that a call failed, as this form has no field for it."""
    is_unsaid = result.is_error and "error" not in result.text[:20].lower()
    return f"Error: {result.text}".strip() if is_unsaid else result.text


def _function(tool: ToolDefinition) -> dict[str, Any]:
    parameters = schema_of(tool) or tool.parameters
    return {"name": tool.name, "description": tool.description, "parameters": parameters}


def _message(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role, "content": _content(message)}
    if reasoning := parts_of([message], ReasoningPart):
        written["reasoning_content"] = "\n".join(part.text for part in reasoning)
    if calls := parts_of([message], ToolCall):
        written["content"] = written["content"] or None
        written["tool_calls"] = [_call(call) for call in calls]
    if results := parts_of([message], ToolResult):
        written["tool_call_id"] = call_id(results[0].id)
    return written


def _content(message: Message) -> str | list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    for part in message.parts:
        if isinstance(part, TextPart):
            blocks.append({"type": "text", "text": part.text})
        elif isinstance(part, ToolResult):
            blocks.append({"type": "text", "text": result_in_words(part)})
        elif isinstance(part, MediaPart):
            kind = f"{part.type}_url"
            blocks.append({"type": kind, kind: {"url": part.source}})
    if parts_of([message], MediaPart):
        return blocks
    return "\n\n".join(block["text"] for block in blocks)


def _call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": call_id(call.id), "type": "function", "function": function}
