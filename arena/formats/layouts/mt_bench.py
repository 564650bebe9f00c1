"""MT-Bench's question.jsonl and model_answer/*.jsonl, which Arena-Hard's first layout shares."""

from arena.formats.multiple_choice import content_text
from arena.formats.records import AnswerRecord, PromptFields, PromptRecord
from arena.formats.row import Row
from arena.messages.answers import answer_of
from arena.messages.items import item_of


def read_question(row: Row) -> list[PromptRecord]:
    turns = _turns(row)
    if not any(map(str.strip, turns)):
        raise row.error("turns is empty. Fill it in or remove the row.")
    prompt_set, prompt_id = row.name("prompt_set"), _question_id(row)
    prompt = PromptFields(
        prompt_set, prompt_id, item_of(turns), row.name("category"), row.turns("reference")
    )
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
    return [
        AnswerRecord(row.number, prompt, model, answer_of(_turns(one) or [""])) for one in samples
    ]


def _turns(row: Row) -> tuple[str, ...]:
    """Texts in MT-Bench, objects in Arena-Hard."""
    return tuple(content_text(row, turn, "each turn in turns") for turn in row.items("turns"))


def _question_id(row: Row) -> str:
    return row.identifier("question_id") or row.required_name("question_id")
