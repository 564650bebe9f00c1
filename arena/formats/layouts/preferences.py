"""A chosen and a rejected answer in each row, as TRL, UltraFeedback and HH-RLHF have them."""

import re
from os.path import commonprefix

from arena.formats import plain
from arena.formats.chats.json_values import parsed
from arena.formats.chats.messages import is_message, read_messages, read_reply
from arena.formats.judges import model_judge
from arena.formats.layouts.rankings import read_ranked_pair
from arena.formats.records import PromptRecord, VoteRecord
from arena.formats.row import Row
from arena.messages.answers import answer_of, is_from_model
from arena.messages.chats import normalised, numbered_calls
from arena.messages.items import item_of
from arena.messages.parts import Message, Messages
from arena.util.errors import UserError

NAME = "preference pairs"
SIDES = ("chosen", "rejected")
MODELS = ("chosen_model", "rejected_model")
_PROMPT_COLUMNS = ("prompt", "question", "instruction", "conversations")
_OTHER_PROMPT_COLUMNS = (*plain.QUESTION_COLUMNS, "prompt_id", *plain.OTHER_ID_COLUMNS)
_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant): ?")


def wants_votes(row: Row) -> bool:
    return not row.reading.options.prompts_only


def has_implicit_prompt(row: Row) -> bool:
    return not row.first_of("prompt", "messages", "conversations")


def read_prompt(row: Row) -> list[PromptRecord]:
    item, _ = _item_and_answers(row)
    return plain.read_prompt(row.filled(prompt_messages=item or None))


def read_preference(row: Row) -> list[VoteRecord]:
    if not any(one.has(*MODELS) for one in [row, *row.reading.sample]):
        raise UserError(
            "this has chosen and rejected answers, but does not say which models wrote them, so "
            "there is nothing to rank. Add the columns chosen_model and rejected_model, or load "
            "only its prompts (--prompts-only)."
        )
    item, answers = _item_and_answers(row)
    # In published sets, `source` says where the prompt came from, and is no name for a judge.
    has_own_source = row.has("source_kind") or model_judge(row) is None
    bare = row.without("model_a", "model_b", "winner", "prompt", "" if has_own_source else "source")
    vote = bare.filled(
        model_a=row.required_name("chosen_model"),
        model_b=row.required_name("rejected_model"),
        winner="model_a",
        prompt_messages=item or None,
        answer_a_messages=answers[0] or None,
        answer_b_messages=answers[1] or None,
    )
    return read_ranked_pair(vote)


def _item_and_answers(row: Row) -> tuple[Messages, list[Messages]]:
    chats = [_chat(row, side) for side in SIDES]
    if all(chat and not is_from_model(chat[0]) for chat in chats):
        # A prompt beside whole conversations only repeats their question.
        return _divided_chats(row, *chats)
    item = _prompt(row)
    has_prompt = row.first_of(*_PROMPT_COLUMNS, *_OTHER_PROMPT_COLUMNS)
    if row.has(*SIDES) and not has_prompt and not any(chats):
        return _divided_texts(row)
    return item, [_reply(row, side, item) for side in SIDES]


def _prompt(row: Row) -> Messages:
    column = row.first_of(*_PROMPT_COLUMNS) or "prompt"
    chat = _chat(row, column)
    if not chat:
        # Alpaca's form has a task, and then what it is to be done with.
        parts = [row.text(column), row.text("input") if column == "instruction" else ""]
        text = "\n\n".join(part for part in parts if part.strip())
        return item_of([text]) if text else ()
    # HH-RLHF's prompts end with "Assistant:".
    if chat[-1].role == "assistant" and not chat[-1].text.strip():
        chat = chat[:-1]
    if chat and chat[-1].role == "assistant":
        raise row.error(f"{column} ends with the assistant. Move that message into both answers.")
    return chat


def _reply(row: Row, side: str, item: Messages) -> Messages:
    if row.raw(side) is None:
        return ()
    messages = _messages_in(row, side)
    if messages:
        return read_reply(row, messages, side, item)
    return answer_of([row.as_content(row.raw(side), side)])


def _messages_in(row: Row, column: str) -> list[object]:
    given = parsed(row, row.raw(column), column)
    listed = given if isinstance(given, list) else [given]
    return listed if listed and is_message(listed[0]) else []


def _chat(row: Row, column: str) -> Messages:
    """Read messages, or a text with "Human:" and "Assistant:" turns. Any other cell gives none."""
    messages = _messages_in(row, column)
    if messages:
        return read_messages(row, messages, column)
    text = row.as_content(row.raw(column), column)
    start = _SPEAKER.match(text)
    if start is None or start[1] != "Human":
        return ()
    pieces = _SPEAKER.split(text)[1:]
    turns = zip(pieces[0::2], pieces[1::2], strict=True)
    return normalised(
        Message("user" if who == "Human" else "assistant", said) for who, said in turns
    )


def _divided_chats(
    row: Row, chosen: Messages, rejected: Messages
) -> tuple[Messages, list[Messages]]:
    """The prompt is the longest start that the two share, and to which both reply."""
    start = 0
    for place in range(1, min(len(chosen), len(rejected))):
        if chosen[place - 1] != rejected[place - 1]:
            break
        both_reply = is_from_model(chosen[place]) and is_from_model(rejected[place])
        if both_reply and not is_from_model(chosen[place - 1]):
            start = place
    if not start:
        raise row.error(
            "chosen and rejected are not replies to the same messages. Correct or remove the row."
        )
    return chosen[:start], [numbered_calls(chat[start:]) for chat in (chosen, rejected)]


def _divided_texts(row: Row) -> tuple[Messages, list[Messages]]:
    """The prompt is the words that the two start with."""
    texts = [row.text(side) for side in SIDES]
    shared = commonprefix(texts)  # noqa: RUF071 (these are texts, not paths)
    end = max(shared.rfind(" "), shared.rfind("\n"), 0)
    answers = [answer_of([text[end:]]) for text in texts]
    if not shared[:end].strip():
        return (), answers
    row.note("The prompt is taken to be the words that chosen and rejected both start with")
    return item_of([shared[:end]]), answers
