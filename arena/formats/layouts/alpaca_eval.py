"""AlpacaEval's model_outputs.json and annotations.json. They join on the instruction's text."""

from arena.formats import plain
from arena.formats.model_names import model_of
from arena.formats.records import AnswerRecord, PromptMatch, SourceKind, VoteRecord
from arena.formats.row import Row

DRAW = 1.5


def instruction_of(row: Row) -> str:
    parts = row.text("instruction"), row.text("input")
    return "\n\n".join(part for part in parts if part.strip())


def read_output(row: Row) -> list[AnswerRecord]:
    model = model_of(row)
    return plain.read_answer(_with_prompt(row).filled(model=model, answer=row.text("output")))


def preference_of(row: Row) -> float | None:
    """AlpacaEval drops a preference that is not from 1 to 2. Older files write a draw as 0."""
    preference = row.decimal("preference")
    if preference == 0:
        return DRAW
    return preference if preference is not None and 1 <= preference <= 2 else None


def read_annotation(row: Row) -> list[VoteRecord]:
    """A weighted judge's preference becomes side A's share of the win, unrounded."""
    if (preference := preference_of(row)) is None:
        return row.skip("No verdict")
    sides = [row.required_name(f"generator_{side}") for side in (1, 2)]
    outputs, judge = [row.text(f"output_{side}") for side in (1, 2)], row.name("annotator")
    vote = _with_prompt(row).filled(
        model_a=sides[0],
        model_b=sides[1],
        winner="tie" if preference == DRAW else "model_a" if preference < DRAW else "model_b",
        share_a=None if preference in (1, DRAW, 2) else repr(2 - preference),
        answer_a_turns=outputs[:1] if row.has("output_1") else None,
        answer_b_turns=outputs[1:] if row.has("output_2") else None,
        source=judge,
        source_kind=SourceKind.PEOPLE if judge in ("human", "humans") else SourceKind.JUDGE,
    )
    return plain.read_logged_vote(vote, PromptMatch.BOTH)


def _with_prompt(row: Row) -> Row:
    return row.filled(prompt=instruction_of(row), category=row.raw("dataset"))
