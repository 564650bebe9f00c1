"""Calls and results made alike, so that their spelling tells nothing of their maker."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from arena.messages.json_spelling import arguments_text, uniform_json
from arena.messages.parts import (
    DocumentPart,
    Message,
    MessagePart,
    Messages,
    TextPart,
    ToolCall,
    ToolDefinition,
    ToolResult,
    parts_of,
)
from arena.messages.traces import Trace, Turn
from arena.text.json_text import fields_of, is_json

_ERROR_TEXT = re.compile(
    r"""\s*(?:
        (?:[\w.]{0,80}(?:error|exception)|fatal)
            (?:\ ?[:!](?!\ *(?:0|none|null|false)\s*\Z) | \ (?:code:?\ )?[45]\d\d\b | \.?\s*\Z)
        | (?:an\ )?error\ (?:occurred|executing|calling|invoking|running|while)\b
        | traceback\ \(most\ recent\ call\ last\)
        | <(?:tool_use_)?error> | \[error\]
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# A fraction is a measurement, as in {"estimate": 3.1, "error": 0.2}.
_NO_ERROR = re.compile(r'null|false|0|""|"(?i:none)"|\{\}|\[\]|-?\d+[.eE][\d.eE+-]+')
_FAILING_FIELDS = {
    ("status", '"error"'),
    ("success", "false"),
    ("ok", "false"),
    ("is_error", "true"),
    ("isError", "true"),
}
# Most results have none of these keys, and need not be parsed again.
_TELLING_KEY = re.compile(r'"(?:(?i:error)|status|success|ok|is_error|isError)": ')
# OpenAI's web search adds its maker's name to the end of every address.
_TRACKING = re.compile(r"(?<=[\w/])[?&]utm_source=(?:openai|chatgpt\.com)(?![\w&])")


def uniform(trace: Trace) -> Trace:
    """Return the trace with its JSON in one spelling, and `is_error` set by one rule.

    Only some formats can flag an error, so a result that plainly reads as one counts too.
    """
    return _changed(trace, uniform_messages)


def uniform_pair(a: Trace, b: Trace) -> tuple[Trace, Trace]:
    """Return both `uniform`. A result that one side's file flags is an error on both sides."""
    a, b = uniform(a), uniform(b)
    return _with_errors_of(b, a), _with_errors_of(a, b)


def _with_errors_of(other: Trace, trace: Trace) -> Trace:
    errors = {one.text for one in parts_of(other.messages, ToolResult) if one.is_error and one.text}

    def flagged(part: MessagePart) -> MessagePart:
        if isinstance(part, ToolResult) and part.text in errors:
            return replace(part, is_error=True)
        return part

    def with_flags(messages: Messages) -> Messages:
        return tuple(Message(one.role, map(flagged, one.parts)) for one in messages)

    return _changed(trace, with_flags) if errors else trace


def _changed(trace: Trace, change: Callable[[Messages], Messages]) -> Trace:
    turns = (Turn(change(one.request), change(one.reply)) for one in trace.turns)
    return Trace(tuple(turns), trace.is_logged)


def uniform_messages(messages: Messages) -> Messages:
    return tuple(map(_uniform_message, messages))


def _uniform_message(message: Message) -> Message:
    if message.is_plain and message.role != "assistant":
        return message
    return Message(message.role, map(_uniform_part, message.parts))


def without_tracking(text: str) -> str:
    return _TRACKING.sub("", text) if "utm_source" in text else text


def _uniform_part(part: MessagePart) -> MessagePart:
    if isinstance(part, TextPart):
        return _uniform_text(part)
    if isinstance(part, DocumentPart):
        return replace(part, url=without_tracking(part.url))
    if isinstance(part, ToolCall):
        return replace(part, arguments=without_tracking(arguments_text(part.arguments)))
    if isinstance(part, ToolDefinition):
        return replace(part, parameters=uniform_json(part.parameters))
    if isinstance(part, ToolResult):
        text = without_tracking(uniform_json(part.text))
        return ToolResult(text, part.id, part.is_error or _reads_as_error(text))
    return part


def _uniform_text(part: TextPart) -> TextPart:
    if not part.citations:
        return TextPart(without_tracking(part.text))
    cuts = list(_TRACKING.finditer(part.text))
    ends = [cut.end() for cut in cuts]
    removed = [0, *accumulate(len(cut[0]) for cut in cuts)]
    citations = (
        replace(
            one,
            position=one.position - removed[bisect_right(ends, one.position)],
            url=without_tracking(one.url),
        )
        for one in part.citations
    )
    return TextPart(without_tracking(part.text), tuple(citations))


def _reads_as_error(text: str) -> bool:
    if not text.startswith("{"):
        return bool(_ERROR_TEXT.match(text.strip('"')))
    if not (_TELLING_KEY.search(text) and is_json(text)):
        return False
    return any(_is_failing_field(key, value) for key, value in fields_of(text))


def _is_failing_field(key: str, value: str) -> bool:
    if key.lower() == "error":
        return not _NO_ERROR.fullmatch(value)
    return (key, value) in _FAILING_FIELDS
