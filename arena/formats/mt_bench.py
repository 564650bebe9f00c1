"""MT-Bench's question.jsonl and model_answer/*.jsonl."""

from arena.formats.records import AnswerRecord, PromptFields, PromptRecord
from arena.formats.row import Row, column_key


def read_question(row: Row) -> list[PromptRecord]:
    turns = row.turns("turns")
    if not any(map(str.strip, turns)):
        raise row.error("turns is empty. Fill it in or remove the row.")
    prompt_set, prompt_id = row.name("prompt_set"), _question_id(row)
    prompt = PromptFields(
        prompt_set, prompt_id, turns, row.name("category"), row.turns("reference")
    )
    return [PromptRecord(row.number, prompt)]


def read_answers(row: Row) -> list[AnswerRecord]:
    """Each choice is a sample."""
    choices = row.raw("choices")
    if not isinstance(choices, list) or not all(isinstance(choice, dict) for choice in choices):
        raise row.error('choices must be a list such as [{"turns": ["the answer"]}].')
    prompt = PromptFields(row.name("prompt_set"), _question_id(row), ())
    model = row.name("model") or row.required_name("model_id")
    samples = [
        Row(row.number, {column_key(key): cell for key, cell in choice.items()})
        for choice in choices or [{"turns": []}]
    ]
    if not all(sample.has("turns") for sample in samples):
        raise row.error("a choice has no turns. Add them or remove the row.")
    return [AnswerRecord(row.number, prompt, model, one.turns("turns") or ("",)) for one in samples]


def _question_id(row: Row) -> str:
    return row.identifier("question_id") or row.required_name("question_id")
