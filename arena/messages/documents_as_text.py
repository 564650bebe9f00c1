"""Documents in words, for a model or a format that takes only text."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from arena.messages.parts import DocumentPart, Message, Messages, TextPart, ToolResult, parts_of


def with_documents_as_text(messages: Iterable[Message]) -> Messages:
    """Write each message's documents before its text, or after its result.

    They are numbered through the whole conversation, so that "[2]" names one of them.
    """
    numbers = count(1)
    written = []
    for message in messages:
        documents = parts_of([message], DocumentPart)
        if not documents:
            written.append(message)
            continue
        listed = "\n\n".join(_document_text(next(numbers), document) for document in documents)
        written.append(_with_text(message, f"<documents>\n{listed}\n</documents>"))
    return tuple(written)


def _document_text(number: int, document: DocumentPart) -> str:
    heading = " ".join(filter(None, [f"[{number}]", document.title, document.url]))
    return f"{heading}\n{document.text}"


def _with_text(message: Message, text: str) -> Message:
    parts = [part for part in message.parts if not isinstance(part, DocumentPart)]
    if parts and isinstance(parts[0], ToolResult):
        found = "\n\n".join(filter(None, [parts[0].text, text]))
        return Message(message.role, [replace(parts[0], text=found), *parts[1:]])
    return Message(message.role, [TextPart(text), *parts])
