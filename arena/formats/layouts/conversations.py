"""A chat per row, as fine-tuning tools, agents' logs, ShareGPT and Arena-Hard write them."""

from typing import Any

from arena.formats import plain
from arena.formats.chats.completions import ResponseChoice, is_cut_off, is_response, read_choices
from arena.formats.chats.content import has_blocks
from arena.formats.chats.json_values import parsed
from arena.formats.chats.messages import is_message, read_messages, read_reply
from arena.formats.json_cells import dig
from arena.formats.model_names import MODEL_COLUMNS
from arena.formats.reading import FileReading
from arena.formats.records import AnswerRecord, PromptMatch, PromptRecord, Record
from arena.formats.row import BadRow, Row
from arena.messages.answers import answer_of, is_from_model
from arena.messages.chats import normalised, split_chat
from arena.messages.parts import Messages

COLUMNS = ("messages", "conversation", "conversations", "prompt")
ANSWER_COLUMNS = ("answer", "response", "output", "completion")
_ID_COLUMNS = ("prompt_id", "uid", "question_id", "task_id")


def has_chat(row: Row) -> bool:
    return is_message(dig(row.nested(row.first_of(*COLUMNS)), 0))


def has_answered_chat(row: Row) -> bool:
    if row.reading.options.prompts_only or not has_chat(row):
        return False
    if row.has("prompt_id", "prompt", "answer") and row.first_of(*COLUMNS) != "prompt":
        return False  # the plain columns have it all
    return bool(row.first_of(*ANSWER_COLUMNS)) or row.reading.once(_holds_answers)


def _holds_answers(reading: FileReading) -> bool:
    """Replies that all come before the user's last word may be only history."""
    if not any(_has_reply(_chat_if_sound(row)) for row in reading.sample):
        return False
    if reading.options.model or reading.document.get("model"):
        return True
    if any(row.first_of(*MODEL_COLUMNS, "score", "reward") for row in reading.sample):
        return True
    chats = filter(None, map(_chat_if_sound, reading.rows_again()))
    return any(is_from_model(chat[-1]) for chat in chats)


def read_prompt(row: Row) -> list[PromptRecord]:
    chat = _chat(row)
    if row.reading.options.prompts_only:
        asked = [place for place, message in enumerate(chat) if message.role == "user"]
        chat = chat[: asked[-1] + 1] if asked else ()
    elif chat and is_from_model(chat[-1]):
        raise row.error("this chat has an answer, and the first in the file has none. Split it.")
    elif _has_reply(chat):
        row.reading.once(_explain_history)
    return plain.read_prompt(_as_plain(row, chat), _match(row))


def _explain_history(reading: FileReading) -> None:
    reading.listener.advise(
        "Every chat ends with the user, so each is read as a prompt with its history. "
        "If they are logs of a model's answers, name the model (--model NAME)."
    )


def read_answer(row: Row) -> list[Record]:
    chat = _chat(row)
    column = row.first_of(*ANSWER_COLUMNS)
    if column and not (chat and chat[-1].role == "assistant"):
        item, match = chat, _match(row)
        choices = _choices_beside(row, column, item)
    else:
        if column:
            row.note(f"The chat ends with its answer, so the column {column} is not read")
        if not all(message.parts for message in chat):
            chat = normalised(chat)  # in a log, an empty message is no placeholder
        item, answer = split_chat(chat)
        last = dig(row.nested(_column(row)), -1)
        choices = [ResponseChoice(answer or answer_of([""]), is_cut_off(last))]
        match = _match(row, may_diverge=bool(answer) and len(chat) > 2)
    return [record for choice in choices for record in _records(row, item, choice, match)]


def _records(row: Row, item: Messages, choice: ResponseChoice, match: PromptMatch) -> list[Record]:
    answered = _as_plain(row, item).without(*ANSWER_COLUMNS).filled(answer_messages=choice.messages)
    answer, *scores = plain.read_scored_answer(answered, match)
    if isinstance(answer, AnswerRecord):
        answer = answer.cut_off_if(choice.is_cut_off or is_cut_off(row.written))
    return [answer, *scores]


def _choices_beside(row: Row, column: str, item: Messages) -> list[ResponseChoice]:
    """Read a text, more messages as TRL has them, or a whole response of an API."""
    given = parsed(row, row.raw(column), column)
    if is_response(given):
        return read_choices(row, given, column, item)
    last: Any = dig(given, -1) if isinstance(given, list) else given
    reply = given if is_message(last) else row.raw(column)
    if isinstance(reply, list) and isinstance(last, dict) and not is_message(last):
        reply = reply if has_blocks(reply) else row.as_content(reply, column)
    return [ResponseChoice(read_reply(row, reply, column, item), is_cut_off(last))]


def _column(row: Row) -> str:
    return row.first_of(*COLUMNS) or "messages"


def _chat(row: Row) -> Messages:
    column = _column(row)
    chat = read_messages(row, row.raw(column), column)
    if not chat:
        raise row.error(f"{column} holds no messages. Fill it in or remove the row.")
    return chat


def _chat_if_sound(row: Row) -> Messages:
    try:
        return _chat(row)
    except BadRow:  # the pass that counts reports it
        return ()


def _has_reply(chat: Messages) -> bool:
    return any(message.parts and is_from_model(message) for message in chat)


def _as_plain(row: Row, item: Messages) -> Row:
    is_blank = all(message.is_blank for message in item)
    return row.without(_column(row)).filled(
        prompt_id=row.raw(row.first_of(*_ID_COLUMNS) or "id"),
        prompt_messages=None if is_blank else item,
        # These are other names for them in OpenAI's requests.
        system=row.raw("instructions"),
        tools=row.raw("functions"),
    )


def _match(row: Row, may_diverge: bool = False) -> PromptMatch:
    """A bare `id` may number the rows of this file alone, so the text then decides."""
    column = row.first_of(*_ID_COLUMNS)
    if not column:
        return PromptMatch.TEXT
    return PromptMatch.CONVERSATION if may_diverge and row.identifier(column) else PromptMatch.BOTH
