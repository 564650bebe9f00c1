"""An item's *context*: its system prompt, tools and documents, which may be one model's own."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.messages.answers import REQUEST_GOES_HERE, replies_of
from arena.messages.items import item_digest, without_context
from arena.messages.parts import DocumentPart, Message, Messages


class ItemDigests(NamedTuple):
    """Fingerprints of ever more of an item. Without context, all three are the same."""

    question: str
    with_documents: str
    whole: str


def digests_of(item: Messages) -> ItemDigests:
    whole = item_digest(item)
    if not has_context(item):
        return ItemDigests(whole, whole, whole)
    without_system = tuple(message for message in item if message.role != "system")
    return ItemDigests(question_digest(item), item_digest(without_system), whole)


def question_digest(item: Messages) -> str:
    return item_digest(without_context(item))


def has_context(item: Messages) -> bool:
    for message in item:
        if message.role == "system":
            return True
        for part in message.parts:
            if isinstance(part, DocumentPart):
                return True
    return False


def with_follow_ups(answer: Messages, follow_ups: Sequence[Messages]) -> Messages:
    """Return the answer as a logged one, which holds the requests between its replies."""
    first, *later = replies_of(answer)
    logged: list[Message] = list(first)
    for turn, reply in enumerate(later):
        logged += follow_ups[turn] if turn < len(follow_ups) else [REQUEST_GOES_HERE]
        logged += reply
    return tuple(logged)
