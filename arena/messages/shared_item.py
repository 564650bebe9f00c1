"""What all the models that answered an item were given, without what belongs to some of them."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.messages.answers import is_logged
from arena.messages.items import REPLY_GOES_HERE, opening_of, trimmed
from arena.messages.parts import DocumentPart, Message, MessagePart, Messages, ToolDefinition
from arena.messages.traces import trace_of


class OwnMessages(NamedTuple):
    """One model's answer, and its opening if that was not the item's."""

    answer: Messages
    opening: Messages


def shared_item(item: Messages, answers: Sequence[OwnMessages]) -> Messages:
    """Return the item without any model's own system prompt, tools or documents.

    It ends where the conversations diverge, which can be before the first question.
    """
    if any(is_logged(one.answer) for one in answers):
        items = [_requests_answered(item, one) for one in answers]
    else:
        items = [with_opening(item, one.opening) for one in answers]
    items = list(dict.fromkeys(items)) or [item]
    if len(items) == 1:
        return items[0]
    common = set.intersection(*map(_compared_parts, items))
    shared = []
    for messages in zip(*(_with_context_in(common, one) for one in items), strict=False):
        if len(set(trimmed(messages))) > 1:
            break
        shared.append(messages[0])
    if shared[-1:] == [REPLY_GOES_HERE]:
        shared.pop()
    return tuple(shared)


def with_opening(item: Messages, opening: Messages) -> Messages:
    return (*opening, *item[len(opening_of(item)) :]) if opening else item


def _requests_answered(item: Messages, own: OwnMessages) -> Messages:
    first, *later = trace_of(item, own.answer, own.opening).turns
    messages = list(first.request)
    for turn in later:
        if turn.reply:
            messages += [REPLY_GOES_HERE, *turn.request]
    return tuple(messages)


def _compared_parts(item: Messages) -> set[Messages]:
    return {_compared(message, part) for message in item for part in message.parts}


def _compared(message: Message, part: MessagePart) -> Messages:
    return trimmed((Message(message.role, [part]),))


def _with_context_in(common: set[Messages], item: Messages) -> list[Message]:
    """Leave out the system parts and documents that are not `common`."""
    kept = []
    for message in item:
        parts = [
            part
            for part in message.parts
            if _compared(message, part) in common
            or not (message.role == "system" or isinstance(part, DocumentPart))
        ]
        # Two models may have been given the same tools in another order.
        parts.sort(key=lambda part: part.name if isinstance(part, ToolDefinition) else "")
        if parts or message == REPLY_GOES_HERE:
            kept.append(Message(message.role, parts))
    return kept
