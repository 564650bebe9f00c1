"""A chat per row, as fine-tuning tools, ShareGPT and Arena-Hard's second layout write them."""

from arena.formats import plain
from arena.formats.json_cells import dig
from arena.formats.multiple_choice import Chat, content_text, read_chat
from arena.formats.records import PromptMatch, PromptRecord, Record
from arena.formats.row import Row

COLUMNS = ("messages", "conversation", "conversations", "prompt")
ANSWER_COLUMNS = ("answer", "response", "output", "completion")


def has_chat(row: Row) -> bool:
    first = dig(row.nested(row.first_of(*COLUMNS)), 0)
    return isinstance(first, dict) and bool(row.part(first, "").first_of("role", "from"))


def has_answered_chat(row: Row) -> bool:
    return has_chat(row) and (bool(row.first_of(*ANSWER_COLUMNS)) or _ends_answered(row))


def read_prompt(row: Row) -> list[PromptRecord]:
    plain_row, chat, match = _as_plain(row)
    if chat.answers:
        raise row.error("this chat has an answer, and the first in the file has none. Split it.")
    return plain.read_prompt(plain_row.filled(prompt_turns=chat.prompts), match)


def read_answer(row: Row) -> list[Record]:
    plain_row, chat, match = _as_plain(row)
    if len(chat.answers) < len(chat.prompts) and (column := row.first_of(*ANSWER_COLUMNS)):
        reply = row.raw(column)  # a text, or as TRL has it, more messages
        parts = [dig(one, "content") for one in reply] if isinstance(reply, list) else reply
        chat = Chat(chat.prompts, [*chat.answers, content_text(row, parts, column)])
    turns = plain_row.filled(prompt_turns=chat.answered, answer_turns=chat.answers or [""])
    return plain.read_scored_answer(turns, match)


def _ends_answered(row: Row) -> bool:
    return any(_chat(one).answers for one in row.reading.sample or [row] if has_chat(one))


def _chat(row: Row) -> Chat:
    column = row.first_of(*COLUMNS) or "messages"
    return read_chat(row, row.nested(column), column)


def _as_plain(row: Row) -> tuple[Row, Chat, PromptMatch]:
    """A bare `id` may number the rows of this file alone, so the text then decides."""
    named = row.first_of("prompt_id", "uid", "question_id")
    return (
        row.filled(prompt_id=row.raw(named or "id")),
        _chat(row),
        PromptMatch.BOTH if named else PromptMatch.TEXT,
    )
