"""MT-Bench's question.jsonl and model_answer/*.jsonl, which Arena-Hard's first layout shares."""

from arena.formats.chats.messages import read_messages, read_reply
from arena.formats.records import AnswerRecord, PromptFields, PromptRecord
from arena.formats.row import Row
from arena.messages.answers import joined_replies
from arena.messages.items import REPLY_GOES_HERE, questions_of
from arena.messages.parts import Message, Messages


def read_question(row: Row) -> list[PromptRecord]:
    item = _item(row)
    if not any(map(str.strip, questions_of(item))):
        raise row.error("turns is empty. Fill it in or remove the row.")
    prompt_set, prompt_id = row.name("prompt_set"), _question_id(row)
    prompt = PromptFields(prompt_set, prompt_id, item, row.name("category"), row.turns("reference"))
    return [PromptRecord(row.number, prompt)]


def read_answers(row: Row) -> list[AnswerRecord]:
    """Each choice is a sample."""
    choices = row.items("choices")
    if not all(isinstance(choice, dict) for choice in choices):
        raise row.error('choices must be a list such as [{"turns": ["the answer"]}].')
    prompt = PromptFields(row.name("prompt_set"), _question_id(row), ())
    model = row.name("model") or row.reading.options.model or row.required_name("model_id")
    samples = [row.part(choice, "choices") for choice in choices or [{"turns": []}]]
    if not all(sample.has("turns") for sample in samples):
        raise row.error("a choice has no turns. Add them or remove the row.")
    return [AnswerRecord(row.number, prompt, model, _answer(sample)) for sample in samples]


def _item(row: Row) -> Messages:
    """A turn is a text in MT-Bench, and an object in Arena-Hard."""
    item: list[Message] = []
    for turn in row.items("turns"):
        item += [REPLY_GOES_HERE, *read_messages(row, [{"role": "user", "content": turn}], "turns")]
    return tuple(item[1:])


def _answer(choice: Row) -> Messages:
    turns = choice.items("turns") or [""]
    return joined_replies(read_reply(choice, turn, "turns") for turn in turns)


def _question_id(row: Row) -> str:
    return row.identifier("question_id") or row.required_name("question_id")
