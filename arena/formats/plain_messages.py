"""A row's item and answers, from the plain columns.

`prompt` and `answer` hold a text, `…_turns` a text for each turn, and `…_messages` the whole. A
layout that has read its messages already puts that tuple in the `…_messages` or `…_opening` cell.
"""

from collections.abc import Sequence

from arena.formats.chats.context import with_columns, with_links_kept
from arena.formats.chats.messages import read_messages, read_reply
from arena.formats.chats.stored import read_stored
from arena.formats.row import Row
from arena.messages.answers import answer_of, final_texts, is_from_model, written_texts
from arena.messages.chats import normalised
from arena.messages.items import item_of, questions_of
from arena.messages.parts import Message, Messages


def texts_in(row: Row, field: str) -> tuple[str, ...]:
    """Return a text for each turn, from the field or its list of turns."""
    return row.turns(f"{field}_turns") or ((text,) if (text := row.text(field)) else ())


def item_in(row: Row) -> Messages:
    """Return the row's prompt, without what the columns such as `system` add to it."""
    given = row.raw("prompt_messages")
    if given and isinstance(given, tuple):
        return given
    texts = texts_in(row, "prompt")
    item = _request(row, "prompt_messages") if given else ()
    if not item:
        return item_of(texts) if any(map(str.strip, texts)) else ()
    if not _agree(texts, questions_of(item)):
        raise _disagreement(row, "prompt")
    return item


def opening_in(row: Row, field: str) -> Messages:
    """Return what the model of this answer was given at first, if the row says so apart."""
    column = f"{field}_opening"
    given = row.raw(column)
    if not given:
        return ()
    opening = given if isinstance(given, tuple) else _request(row, column)
    if not all(message.parts for message in opening):
        raise row.error(f"{column} has a message with no content. Fill it in or remove it.")
    return opening and with_columns(row, opening)


def answer_in(row: Row, field: str, texts: Sequence[str], item: Messages) -> Messages:
    """Return the answer in `field`, which has these texts and was given this item."""
    column = f"{field}_messages"
    given = row.raw(column)
    if given and isinstance(given, tuple):
        bare_item = row.raw(f"{field}_opening") or row.raw("prompt_messages")
        return with_links_kept(given, bare_item, item) if isinstance(bare_item, tuple) else given
    answer = _steps(row, column, item) if given else ()
    if not answer:
        return answer_of(texts)
    if _agree(texts, written_texts(answer)) or _agree(texts, final_texts(answer)):
        return answer
    is_unfinished = is_from_model(answer[-1]) and not answer[-1].text.strip()
    if is_unfinished and len(texts) == len(final_texts(answer)) == 1:
        return normalised([*answer, Message("assistant", texts[0])])
    raise _disagreement(row, field)


def _request(row: Row, column: str) -> Messages:
    messages = read_messages(row, row.raw(column), column)
    if messages and messages[-1].role == "assistant":
        raise row.error(
            f"{column} ends with the assistant. Give a whole conversation in the column messages."
        )
    return messages


def _steps(row: Row, column: str, item: Messages) -> Messages:
    given = row.items(column)
    if not given:
        return ()
    stored = read_stored(given)
    return stored if stored and is_from_model(stored[0]) else read_reply(row, given, column, item)


def _agree(texts: Sequence[str], of_messages: Sequence[str]) -> bool:
    """The texts may be left out, or stop early. A spreadsheet may have changed their spacing."""
    if len(texts) > len(of_messages):
        return False
    pairs = zip(texts, of_messages, strict=False)
    return all(text.split() in ([], other.split()) for text, other in pairs)


def _disagreement(row: Row, field: str) -> Exception:
    return row.error(
        f"{field} differs from the text in {field}_messages. Make them agree, or empty one."
    )
