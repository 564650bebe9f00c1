"""An item in one line, for lists."""

from collections import Counter

from arena.messages.display.elements import clipped
from arena.messages.items import requests_of
from arena.messages.parts import DocumentPart, MediaPart, Messages, ToolDefinition, parts_of
from arena.util.numbers import count_of

_DOCUMENTS_NAMED, _NAME_LENGTH = 2, 50


def besides_question(item: Messages) -> str:
    """Say what the item holds besides its first question. No system prompt is quoted."""
    requests = requests_of(item)
    if not requests:
        return ""
    counts = Counter[str](
        {
            "turn": len(requests) if len(requests) > 1 else 0,
            "tool": len(parts_of(item, ToolDefinition)),
            "earlier message": sum(message.role != "system" for message in requests[0][:-1]),
        }
    )
    counts.update(part.noun for part in parts_of(item, MediaPart))
    facts = [count_of(count, noun) for noun, count in counts.items() if count]
    if any(message.role == "system" and message.text for message in item):
        facts.insert(0, "system prompt")
    documents = parts_of(item, DocumentPart)
    if documents:
        names = dict.fromkeys(clipped(one.title or one.text, _NAME_LENGTH) for one in documents)
        named = "; ".join(list(names)[:_DOCUMENTS_NAMED])
        facts.append(f"{count_of(len(documents), 'document')}: {named}")
    return " · ".join(facts)
