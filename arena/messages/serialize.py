"""Messages as the JSON that is stored. Digests are taken of it, so it must never change."""

from collections.abc import Iterable
from dataclasses import MISSING, fields
from typing import Any

from arena.messages.parts import (
    Citation,
    DocumentPart,
    MediaPart,
    Message,
    MessagePart,
    Messages,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
)

PART_CLASSES: dict[str, type[MessagePart]] = {
    kind.type: kind
    for kind in (TextPart, ReasoningPart, DocumentPart, ToolDefinition, ToolCall, ToolResult)
}


def to_json(messages: Iterable[Message]) -> list[dict[str, Any]]:
    return [message_to_json(message) for message in messages]


def message_to_json(message: Message) -> dict[str, Any]:
    if message.is_plain:
        return {"role": message.role, "content": message.text}
    return {"role": message.role, "content": [part_to_json(part) for part in message.parts]}


def part_to_json(part: MessagePart) -> dict[str, Any]:
    stored = {"type": part.type, **_set_fields(part)}
    if "citations" in stored:
        stored["citations"] = [_set_fields(citation) for citation in stored["citations"]]
    return stored


def _set_fields(value: MessagePart | Citation) -> dict[str, Any]:
    """Defaults are left out, so that a new field changes no digest."""
    return {
        field.name: getattr(value, field.name)
        for field in fields(value)
        if field.default is MISSING or getattr(value, field.name) != field.default
    }


def from_json(stored: Iterable[dict[str, Any]]) -> Messages:
    """Read what `to_json` wrote. Users' files go through `arena.formats.chats`, which checks."""
    return tuple(map(_message_from_json, stored))


def _message_from_json(stored: dict[str, Any]) -> Message:
    content = stored["content"]
    if isinstance(content, str):
        return Message(stored["role"], content)
    return Message(stored["role"], map(_part_from_json, content))


def _part_from_json(stored: dict[str, Any]) -> MessagePart:
    if stored["type"] not in PART_CLASSES:
        return MediaPart(**stored)
    values = {name: value for name, value in stored.items() if name != "type"}
    if "citations" in values:
        values["citations"] = tuple(Citation(**citation) for citation in values["citations"])
    return PART_CLASSES[stored["type"]](**values)
