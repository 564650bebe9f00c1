"""Citations: Anthropic's and Inspect AI's, and OpenAI's annotations."""

from collections.abc import Sequence
from dataclasses import replace

from arena.formats.chats.json_values import first_given, first_text, objects, whole_number
from arena.formats.chats.state import ChatState
from arena.formats.json_cells import dig
from arena.formats.row import Row
from arena.messages.parts import Citation, DocumentPart, Message, MessagePart, Messages, TextPart
from arena.util.names import quoted


def read_citations(block: Row, text: str, state: ChatState) -> tuple[Citation, ...]:
    """Return the citations that a block or a message has for its text."""
    citations = []
    for given in (*objects(block, "citations"), *objects(block, "annotations")):
        citation = _citation(given, len(text), state)
        if citation == Citation(citation.position):
            kind = quoted(given.text("type"))
            block.note(f"A citation of type {kind} names no source, and is left out")
        else:
            citations.append(citation)
    return tuple(citations)


def _citation(given: Row, length: int, state: ChatState) -> Citation:
    if given.raw("url_citation"):
        given = given.part(given.raw("url_citation"), "url_citation")
    cited = first_given(given, "cited_text", "quote")
    is_span = isinstance(cited, list)  # Inspect AI's, in the text that cites
    end = dig(cited, 1) if is_span else first_given(given, "end_index", "index", "position")
    position = whole_number(end)
    return Citation(
        position=length if position is None else min(position, length),
        document=_document(given, state),
        quote="" if is_span else given.as_text(cited, "cited_text"),
        title=first_text(given, "title", "document_title", "filename"),
        url=first_text(given, "url", "source"),
    )


def _document(given: Row, state: ChatState) -> int | None:
    if given.raw("search_result_index") is not None:
        return state.place_of("search_result", whole_number(given.raw("search_result_index")))
    number = first_given(given, "document_index", "document")
    if number is None:
        number = dig(given.raw("internal"), "document_index")
    return state.place_of("document", whole_number(number))


def relinked(
    messages: Messages, before: Sequence[DocumentPart], after: Sequence[DocumentPart]
) -> Messages:
    """Make citations that count the documents `before` count those `after`.

    A citation with no number gets that of the only document with its address or title.
    """
    if not after:
        return messages
    places: dict[DocumentPart, int] = {}
    by_label: dict[str, int | None] = {}
    for place, document in enumerate(after):
        first = places.setdefault(document, place)
        for label in filter(None, (document.url, document.title)):
            by_label[label] = first if by_label.get(label, first) == first else None

    def linked(citation: Citation) -> Citation:
        if citation.document is not None and citation.document < len(before):
            return replace(citation, document=places.get(before[citation.document]))
        return replace(citation, document=by_label.get(citation.url or citation.title))

    def with_links(part: MessagePart) -> MessagePart:
        if not isinstance(part, TextPart):
            return part
        return TextPart(part.text, tuple(map(linked, part.citations)))

    return tuple(Message(message.role, map(with_links, message.parts)) for message in messages)
