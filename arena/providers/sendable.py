"""Putting a chat into the shape that every provider takes, so that all models read the same."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from arena.messages.chats import numbered_calls
from arena.messages.documents_as_text import with_documents_as_text
from arena.messages.json_objects import json_object
from arena.messages.openai_form import result_in_words
from arena.messages.parts import (
    Message,
    Messages,
    ReasoningPart,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
    parts_of,
    without,
)

BEGIN, SILENCE, NO_RESULT = "(Begin.)", "(Says nothing.)", "(No result.)"


def sendable(messages: Sequence[Message]) -> Messages:
    """Return the chat without reasoning and tool definitions, and with documents as text.

    Providers refuse a call without a result right after it, a result without its call, and
    arguments that are no JSON object. Logs have all of these, so they are mended here.
    """
    if all(message.is_plain and message.role != "tool" for message in messages):
        return with_user_first(messages)
    said = without(without(messages, ToolDefinition), ReasoningPart)
    chat = map(_with_object_arguments, numbered_calls(with_documents_as_text(said)))
    return with_user_first(list(_alternating(_with_results_in_place(chat))))


def with_user_first(chat: Sequence[Message]) -> Messages:
    """Many chat templates refuse a greeting that comes before the user's first message."""
    for at, message in enumerate(chat):
        if message.role == "assistant":
            return (*chat[:at], Message("user", BEGIN), *chat[at:])
        if message.role != "system":
            break
    return tuple(chat)


def _with_object_arguments(message: Message) -> Message:
    parts = list(message.parts)
    for at, part in enumerate(parts):
        if isinstance(part, ToolCall) and json_object(part.arguments) is None:
            wrapped = json.dumps({"malformed_arguments": part.arguments}, ensure_ascii=False)
            parts[at] = replace(part, arguments=wrapped)
    return Message(message.role, parts)


def _with_results_in_place(chat: Iterable[Message]) -> Iterator[Message]:
    calls: list[ToolCall] = []
    for is_results, run in groupby(chat, lambda message: message.role == "tool"):
        if is_results:
            yield from _results_of(calls, list(run))
            calls = []
            continue
        for message in run:
            yield from _results_of(calls, [])
            yield message
            calls = parts_of([message], ToolCall)
    yield from _results_of(calls, [])


def _results_of(calls: list[ToolCall], messages: list[Message]) -> list[Message]:
    """Return a result for each call, in the calls' order, and then any others as the user's."""
    results = {call.id: Message("tool", [ToolResult(NO_RESULT, call.id)]) for call in calls}
    others = []
    for message in messages:
        first = message.parts[0]
        if isinstance(first, ToolResult) and first.id in results:
            results[first.id] = message
        else:
            others.append(_told_by_user(message))
    return [*results.values(), *others]


def _told_by_user(message: Message) -> Message:
    parts = [
        TextPart(result_in_words(part)) if isinstance(part, ToolResult) else part
        for part in message.parts
    ]
    return Message("user", [TextPart("A tool's result:"), *parts])


def _alternating(chat: Iterable[Message]) -> Iterator[Message]:
    """Mistral takes no user's message right after a result, and templates no two in one role."""
    previous = ""
    for role, run in groupby(chat, lambda message: message.role):
        if (previous, role) == ("tool", "user"):
            yield Message("assistant", SILENCE)
        if role == "tool":
            yield from run
        else:
            yield Message(role, [part for message in run for part in message.parts])
        previous = role
