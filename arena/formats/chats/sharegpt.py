"""Calls and results that ShareGPT files keep in a text: LLaMA-Factory's JSON and Hermes' tags."""

from collections.abc import Iterator
from typing import Any

from arena.formats.chats.content import Piece, read_call, read_result
from arena.formats.chats.json_values import parsed
from arena.formats.chats.state import ChatState
from arena.formats.json_cells import dig
from arena.formats.row import Row
from arena.messages.json_spelling import uniform_json
from arena.messages.parts import TextPart
from arena.text.reasoning import answer_span

_UNNAMED = "tool"  # the name of a call that is too malformed to have one
_RESULT_KEYS = {"name", "content", "tool_call_id"}


def read_written_calls(message: Row, value: Any, state: ChatState) -> list[Piece]:
    """Read a message with the role function_call: one call or a list, after any reasoning."""
    pieces: list[Piece] = []
    if isinstance(value, str):
        start = answer_span(value).start
        pieces.append(TextPart(message.as_text(value[:start], "value").rstrip()))
        value = value[start:]
    calls = _calls(message, value, state)
    return pieces + (calls or [state.call(_UNNAMED, uniform_json(value))])


def _calls(message: Row, value: Any, state: ChatState) -> list[Piece]:
    """Return no calls if any of them is malformed."""
    given = parsed(message, value, "value")
    calls = given if isinstance(given, list) else [given]
    if not all(isinstance(dig(call, "name"), str) and call["name"].strip() for call in calls):
        return []
    return [read_call(message.part(call, "value"), state) for call in calls]


def shows_tags(role: str, text: Any) -> bool:
    """Tell whether a message makes it plain that its chat's tags are calls and results."""
    if not isinstance(text, str):
        return False
    if role == "system":
        return "</tools>" in text and "</tool_call>" in text
    return role == "tool" and text.lstrip().startswith("<tool_response>")


def read_tagged_calls(message: Row, text: str, state: ChatState) -> list[Piece]:
    # A call that the model only thought about was not made.
    start = answer_span(text).start
    if "<tool_call>" not in text[start:]:
        return [TextPart(text)]
    pieces: list[Piece] = [TextPart(text[:start].rstrip())]
    for is_tagged, piece in _split_at_tags(text[start:], "tool_call"):
        if is_tagged:
            pieces += _calls(message, piece, state) or [state.call(_UNNAMED, piece)]
        else:
            pieces.append(TextPart(piece))
    return pieces


def read_tagged_results(message: Row, text: str, state: ChatState) -> list[Piece]:
    results: list[Piece] = []
    for _, piece in _split_at_tags(text, "tool_response"):
        given = parsed(message, piece, "value")
        if isinstance(given, dict) and "content" in given and given.keys() <= _RESULT_KEYS:
            # The calls have no ids, so the name decides.
            results.append(read_result(message.part(given, "value"), given["content"], state))
        else:
            results.append(read_result(message, piece, state))
    return results


def _split_at_tags(text: str, tag: str) -> Iterator[tuple[bool, str]]:
    """Yield each piece of a text, and whether it was between tags."""
    before, *opened = text.split(f"<{tag}>")
    if before.strip():
        yield False, before.strip()
    for rest in opened:
        tagged, _, after = rest.partition(f"</{tag}>")
        yield True, tagged.strip()
        if after.strip():
            yield False, after.strip()
