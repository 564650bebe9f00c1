"""Putting tool calls together from the fragments of a stream."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from arena.messages.json_objects import json_object
from arena.messages.json_spelling import arguments_text
from arena.messages.parts import ToolCall
from arena.text.printable import storable


@dataclass(slots=True)
class CallFragment:
    """Some of a call. Servers may leave out its index or its id, or give all calls the same."""

    name: str = ""
    arguments: str = ""
    index: int | None = None
    id: str = ""


def calls_of(fragments: Iterable[CallFragment]) -> list[ToolCall]:
    """Return the calls, numbered from 1 and with their arguments in one spelling."""
    calls: list[CallFragment] = []
    for fragment in fragments:
        call = _latest_call(calls, fragment)
        if call is None or _starts_another(call, fragment):
            calls.append(replace(fragment))
            continue
        call.arguments += fragment.arguments
        if fragment.name != call.name:  # some servers repeat it in each fragment
            call.name += fragment.name
    return [
        ToolCall(storable(call.name), arguments_text(call.arguments.strip()), str(number))
        for number, call in enumerate(calls, start=1)
    ]


def _latest_call(calls: list[CallFragment], fragment: CallFragment) -> CallFragment | None:
    same_index = [call for call in calls if fragment.index in (None, call.index)]
    same_id = [call for call in same_index if fragment.id and call.id == fragment.id]
    return next(reversed(same_id or same_index), None)


def _starts_another(call: CallFragment, fragment: CallFragment) -> bool:
    if not (fragment.name and call.name):
        return False
    if fragment.id and fragment.id != call.id:
        return True
    if fragment.name != call.name and (call.arguments or fragment.index is None):
        return True
    is_only_a_repeat = bool(fragment.id) and not fragment.arguments
    return not is_only_a_repeat and json_object(call.arguments) is not None
