"""A row per prompt, and a column of answers per model."""

import re

from arena.formats import plain
from arena.formats.chats.context import CONTEXT_COLUMNS
from arena.formats.mapping import CONTEXT_SYNONYMS
from arena.formats.model_names import MODEL_COLUMNS, is_labelled, without_label
from arena.formats.reading import FileReading
from arena.formats.records import MAX_NAME_LENGTH, AnswerRecord
from arena.formats.row import Row
from arena.messages.answers import answer_of
from arena.text.identity import looks_like_model
from arena.text.printable import storable
from arena.util.errors import UserError
from arena.util.names import column_key, quoted, tidy_name
from arena.util.numbers import parse_number

NAME = "a column per model"
_PLAIN = set(map(column_key, plain.FIELDS))
# A column whose name ends like this describes the prompt, or an answer.
_DESCRIPTIVE = re.compile(
    r"(?:^|[\W_])(?:id|uid|idx|index|no|number|row|unnamed.*|name|title|slug|url|link|source|author"
    r"|owner|date|time|created.*|updated.*|version|split|set|dataset|task|type|kind|topic|subject"
    r"|domain|cluster|tags?|labels?|lang|language|locale|level|difficulty|notes?|comments?|status"
    r"|description|context|system|input|instructions?|prompt|question|rubric|criteria|hint|solution"
    r"|expected|gold|target|truth|ideal|reference|correct|options|choices|metadata|license|stop"
    r"|scores?|rating|tokens|length|latency|ms|s|secs?|seconds|cost|temperature|seed|top_p"
    r"|persona|setting|style|tone|audience|extra|group|batch)$",
    re.IGNORECASE,
)


def has_model_columns(row: Row) -> bool:
    return bool(row.first_of("prompt_id", *plain.QUESTION_COLUMNS) and row.reading.once(_columns))


def is_plainly_wide(row: Row) -> bool:
    """By its user's word; or it names models in columns and in no cell, and `answer` is the key."""
    options = row.reading.options
    has_key = row.has("answer") and not row.first_of(*MODEL_COLUMNS) and not options.model
    if not (options.wide or has_key) or not has_model_columns(row):
        return False
    return bool(options.wide) or any(map(looks_like_model, row.reading.once(_columns)))


def read_answers(row: Row) -> list[AnswerRecord]:
    columns = row.reading.once(_announced)
    is_key = "answer" not in map(column_key, columns)
    # With --wide, even a column called "system" holds a model's answers.
    asked_row = row.without(*(name for name in columns if column_key(name) in CONTEXT_COLUMNS))
    if is_key:
        asked_row = asked_row.filled(reference=row.raw("answer"))
    prompt = plain.prompt_fields(asked_row)
    if prompt is None:
        raise row.error("the answers have neither a prompt nor a prompt_id. Fill in one of them.")
    answers, unknown = [], row.reading.once(_unknown)
    for column, cell in row.written.items():
        if column not in unknown and _is_free(row.reading, column):  # JSON rows can gain keys
            unknown[column] = [cell]
            asked = set(map(column_key, row.reading.options.wide))
            if column_key(column) in asked if asked else _may_answer(column):
                columns[column] = _model(column)
            use = "a model" if column in columns else "not read"
            row.note(f"The column {quoted(column)} starts here, and is {use}")
        if column in columns:
            turns = cell if isinstance(cell, list) else [cell]
            texts = tuple(row.as_text(turn, column) for turn in turns) or ("",)
            answers.append(AnswerRecord(row.number, prompt, columns[column], answer_of(texts)))
    return answers


def _announced(reading: FileReading) -> dict[str, str]:
    columns, unknown = reading.once(_columns), reading.once(_unknown)
    if not reading.options.wide:
        reading.listener.advise(
            f"Each of these columns is taken as a model's answers: {', '.join(columns.values())}. "
            "--wide COLUMN chooses them, and --prompts-only leaves them all out."
        )
        if others := [one for one in unknown if one not in columns]:
            reading.listener.advise(f"These columns are not read: {', '.join(others[:15])}.")
        if all(_is_numeric(unknown[column]) for column in columns):
            reading.listener.advise(
                "They hold only numbers. Scores need a row each, with model and score columns."
            )
    return columns


def _columns(reading: FileReading) -> dict[str, str]:
    """The model for each column of answers."""
    if reading.options.prompts_only:
        return {}
    if asked := set(map(column_key, reading.options.wide)):
        names = (name for row in reading.sample for name in row.written)
        return {name: _model(name) for name in names if column_key(name) in asked}
    unknown = reading.once(_unknown)
    chosen = _guessed({name: cells for name, cells in unknown.items() if _may_answer(name)})
    return {name: _model(name) for name in chosen}


def _model(column: str) -> str:
    model = without_label(storable(column)) or tidy_name(storable(column))
    if not 0 < len(model) <= MAX_NAME_LENGTH:
        raise UserError(f"the column {quoted(column)} cannot be a model's name. Rename it.")
    return model


def _unknown(reading: FileReading) -> dict[str, list[object]]:
    """The first cells of each column that has no other use."""
    columns: dict[str, list[object]] = {}
    for row in reading.sample:
        for name, cell in row.written.items():
            if _is_free(reading, name):
                columns.setdefault(name, []).append(cell)
    return columns


def _is_free(reading: FileReading, name: str) -> bool:
    key, mapped = column_key(name), map(column_key, reading.options.columns.values())
    return bool(key) and key not in _PLAIN and key not in mapped


def _may_answer(name: str) -> bool:
    bare = without_label(name)
    if any(re.fullmatch(pattern, column_key(name)) for pattern in CONTEXT_SYNONYMS.values()):
        return False
    return bool(bare) and not _DESCRIPTIVE.search(bare) and not _DESCRIPTIVE.search(name.strip())


def _guessed(columns: dict[str, list[object]]) -> list[str]:
    """Columns that are named like models, and those that vary as answers do, if there are two."""
    flat = {
        name: cells
        for name, cells in columns.items()
        if not any(isinstance(cell, dict) for cell in cells)
    }
    named = [name for name in flat if looks_like_model(name) or is_labelled(name)]
    # Beside answers in words, a column of numbers is some measure of them.
    in_words = any(not _is_numeric(flat[name]) for name in named)
    found = [
        name
        for name, cells in flat.items()
        if not (in_words and _is_numeric(cells) and not _is_bare_model(name, named))
        and (name in named or _varies(cells, bool(named or re.search(r"\d", name))))
    ]
    return found if named or len(found) > 1 else []


def _is_bare_model(name: str, named: list[str]) -> bool:
    return name in named and not any(
        name != other and name.startswith(f"{other}_") for other in named
    )


def _texts(cells: list[object]) -> list[str]:
    return [cell.strip() for cell in cells if isinstance(cell, str) and cell.strip()]


def _is_numeric(cells: list[object]) -> bool:
    return bool(texts := _texts(cells)) and None not in map(parse_number, texts)


def _varies(cells: list[object], is_likely: bool) -> bool:
    texts = _texts(cells)
    if not texts or is_likely:
        return bool(texts)
    return not _is_numeric(cells) and len(set(texts)) * 2 > len(texts)
