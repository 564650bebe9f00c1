"""What all the models that answered an item were given, without what belongs to some of them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from arena.messages.answers import is_logged, replies_of
from arena.messages.items import REPLY_GOES_HERE, opening_of, requests_of, trimmed, turns_given
from arena.messages.json_objects import schema_of
from arena.messages.parts import (
    DocumentPart,
    Message,
    MessagePart,
    MessageRole,
    Messages,
    ToolDefinition,
)
from arena.messages.traces import trace_of

# The parts that several items have, by how they are `compared`, in the first one's spelling.
CommonParts = dict[Message, MessagePart]


class OwnMessages(NamedTuple):
    """One model's answer, and its opening if that was not the item's."""

    answer: Messages
    opening: Messages

    def as_logged(self, item: Messages) -> "OwnMessages":
        """Move the turns that it was given into the answer, where a log has them."""
        given = turns_given(item, self.opening)
        if not given:
            return self
        return OwnMessages((*given, *self.answer), self.opening[: -len(given)])


def shared_item(item: Messages, answers: Sequence[OwnMessages]) -> Messages:
    """Return the item without any model's own system prompt, tools or documents.

    It ends where the conversations diverge, which can be before the first question.
    """
    answers = [one.as_logged(item) for one in answers]
    if any(is_logged(one.answer) for one in answers):
        items = [_requests_answered(item, one) for one in answers]
    else:
        items = [with_opening(item, one.opening) for one in answers]
    items = list(dict.fromkeys(items)) or [item]
    if len(items) == 1:
        return items[0]
    common = common_parts(items)
    shared = []
    for messages in zip(*(_with_common_context(one, common) for one in items), strict=False):
        if len(set(trimmed(messages))) > 1:
            break
        shared.append(messages[0])
    if shared[-1:] == [REPLY_GOES_HERE]:
        shared.pop()
    return tuple(shared)


def with_opening(item: Messages, opening: Messages) -> Messages:
    """Return the item as the model with this opening was given it."""
    if not opening:
        return item
    if turns_given(item, opening):
        return opening
    return (*opening, *item[len(opening_of(item)) :])


def own_references(item: Messages, opening: Messages, reference: Sequence[str]) -> Sequence[str]:
    """Leave out the references for the turns that a model was given, and did not write."""
    is_by_turn = len(reference) > 1 and len(requests_of(item)) > 1
    return reference[len(replies_of(turns_given(item, opening))) :] if is_by_turn else reference


def _requests_answered(item: Messages, own: OwnMessages) -> Messages:
    first, *later = trace_of(item, own.answer, own.opening).turns
    messages = list(first.request)
    for turn in later:
        if turn.reply:
            messages += [REPLY_GOES_HERE, *turn.request]
    return tuple(messages)


def common_parts(items: Iterable[Messages]) -> CommonParts:
    first, *others = (
        {compared(one.role, part): part for one in item for part in one.parts} for item in items
    )
    return {key: part for key, part in first.items() if all(key in one for one in others)}


def compared(role: MessageRole, part: MessagePart) -> Message:
    """Return the part without what depends on who wrote it down."""
    if isinstance(part, ToolDefinition):
        schema = schema_of(part)
        part = replace(part, parameters=json.dumps(schema, sort_keys=True)) if schema else part
    return trimmed((Message(role, [part]),))[0]


def with_common_system(messages: Messages, common: CommonParts) -> Messages:
    """Leave out the parts of system messages that are not `common`."""
    kept = []
    for message in messages:
        if message.role != "system":
            kept.append(message)
            continue
        keys = (compared("system", part) for part in message.parts)
        parts = [common[key] for key in keys if key in common]
        # Two models may have been given the same tools in another order.
        parts.sort(key=lambda part: part.name if isinstance(part, ToolDefinition) else "")
        if parts:
            kept.append(Message("system", parts))
    return tuple(kept)


def _with_common_context(item: Messages, common: CommonParts) -> list[Message]:
    """Leave out the system parts and documents that are not `common`."""
    kept = []
    for message in with_common_system(item, common):
        parts = [
            part
            for part in message.parts
            if not isinstance(part, DocumentPart) or compared(message.role, part) in common
        ]
        if parts or message == REPLY_GOES_HERE:
            kept.append(Message(message.role, parts))
    return kept
