"""Several models' answers in one row: a column for each model, or a pair with no vote yet."""

from arena.formats import plain
from arena.formats.answer_columns import (
    cells_by_column,
    further_columns,
    is_numeric,
    likely_answers,
)
from arena.formats.chats.context import CONTEXT_COLUMNS
from arena.formats.model_names import MODEL_COLUMNS, without_label
from arena.formats.reading import FileReading
from arena.formats.records import MAX_NAME_LENGTH, AnswerRecord, VoteRecord
from arena.formats.row import Row
from arena.messages.answers import answer_of
from arena.text.identity import looks_like_model
from arena.text.printable import storable
from arena.util.errors import UserError
from arena.util.names import column_key, quoted, tidy_name

NAME = "a column per model"


def is_asked_for(row: Row) -> bool:
    options = row.reading.options
    has_column = any(one.first_of(*options.wide) for one in row.reading.sample)
    return has_column and _names_prompt(row) and not options.prompts_only


def is_plainly_wide(row: Row) -> bool:
    """Tell whether every further column has a model's name, so that there is nothing to ask."""
    options = row.reading.options
    if options.wide or options.prompts_only or not _names_prompt(row):
        return False
    if row.first_of(*MODEL_COLUMNS) or (options.model and row.has("answer")):
        return False
    return row.reading.once(_has_only_models)


def holds_answers(reading: FileReading, column: str) -> bool:
    if reading.options.wide:
        return column_key(column) in map(column_key, reading.options.wide)
    is_left_out = column_key(column) in map(column_key, reading.options.leave_out)
    return looks_like_model(column) and not is_left_out


def read_answers(row: Row) -> list[AnswerRecord]:
    row.reading.once(_warn_of_numbers)
    cells = _answer_cells(row)
    # If its user says so, even a column called "system" holds a model's answers.
    asked_row = row.without(*(name for name in cells if column_key(name) in CONTEXT_COLUMNS))
    if "answer" not in map(column_key, cells):
        asked_row = asked_row.filled(reference=row.raw("answer"))
    prompt = plain.prompt_fields(asked_row)
    if prompt is None:
        raise row.error("the answers have neither a prompt nor a prompt_id. Fill in one of them.")
    answers = []
    for column, cell in cells.items():
        turns = cell if isinstance(cell, list) else [cell]
        texts = tuple(row.as_text(turn, column) for turn in turns) or ("",)
        answers.append(AnswerRecord(row.number, prompt, model_named(column), answer_of(texts)))
    return answers


def has_votes(row: Row) -> bool:
    """Tell whether the user has named two columns of answers, and one with the better of them."""
    is_asked = "winner" in row.reading.options.columns and is_asked_for(row)
    return is_asked and len(_answer_cells(row)) == 2


def read_vote(row: Row) -> list[VoteRecord]:
    if not row.name("winner"):
        return row.skip("No winner")
    answers, columns = read_answers(row), list(_answer_cells(row))
    if len(answers) != 2:
        raise row.error("a vote needs two answers. Add the other or remove the row.")
    are_twins = column_key(columns[0]) == column_key(columns[1])
    spelling = tidy_name if are_twins else column_key
    cells: dict[str, object] = {}
    for side, column, answer in zip("ab", columns, answers, strict=True):
        cells |= {f"model_{side}": answer.model, f"answer_{side}_messages": answer.messages}
        if spelling(row.name("winner")) == spelling(column):
            cells["winner"] = f"model_{side}"
    return plain.read_vote(row.without(*columns, *cells).filled(**cells))


def _answer_cells(row: Row) -> dict[str, object]:
    cells = row.written.items()
    return {column: cell for column, cell in cells if holds_answers(row.reading, column)}


def read_pair(row: Row) -> list[AnswerRecord]:
    sides = [
        row.without("model", "answer").filled(
            model=row.required_name(f"model_{side}"), answer=row.text(f"answer_{side}")
        )
        for side in "ab"
    ]
    return [answer for side in sides for answer in plain.read_answer(side)]


def model_named(column: str) -> str:
    model = without_label(storable(column)) or tidy_name(storable(column))
    if not 0 < len(model) <= MAX_NAME_LENGTH:
        raise UserError(f"the column {quoted(column)} cannot be a model's name. Rename it.")
    return model


def _names_prompt(row: Row) -> bool:
    return bool(row.first_of("prompt_id", *plain.QUESTION_COLUMNS))


def _has_only_models(reading: FileReading) -> bool:
    columns = further_columns(reading.sample)
    if not columns or not all(map(looks_like_model, columns)):
        return False
    return set(columns) <= set(likely_answers(cells_by_column(reading.sample)))


def _warn_of_numbers(reading: FileReading) -> None:
    if not reading.options.wide and all(map(is_numeric, further_columns(reading.sample).values())):
        reading.listener.advise(
            "The models' columns hold only numbers, which are read as their answers. Scores need "
            "a row each, with model and score columns."
        )
