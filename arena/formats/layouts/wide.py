"""A row per prompt, and a column of answers per model."""

import re

from arena.errors import UserError
from arena.formats import plain
from arena.formats.model_names import is_labelled, without_label
from arena.formats.numbers import parse_number
from arena.formats.reading import Reading
from arena.formats.records import MAX_NAME_LENGTH, AnswerRecord
from arena.formats.row import Row, column_key, quoted, storable
from arena.text.identity import looks_like_model

_PLAIN = set(map(column_key, plain.FIELDS))
# A column whose name ends like this describes the prompt, or an answer.
_DESCRIPTIVE = re.compile(
    r"(?:^|[\W_])(?:id|uid|idx|index|no|number|row|unnamed.*|name|title|slug|url|link|source|author"
    r"|owner|date|time|created.*|updated.*|version|split|set|dataset|task|type|kind|topic|subject"
    r"|domain|cluster|tags?|labels?|lang|language|locale|level|difficulty|notes?|comments?|status"
    r"|description|context|system|input|instructions?|prompt|question|rubric|criteria|hint|solution"
    r"|expected|gold|target|truth|ideal|reference|correct|options|choices|metadata|license|stop"
    r"|scores?|rating|tokens|length|latency|ms|cost)$",
    re.IGNORECASE,
)


def has_model_columns(row: Row) -> bool:
    return bool(row.first_of("prompt", "prompt_turns", "prompt_id") and row.reading.once(_columns))


def read_answers(row: Row) -> list[AnswerRecord]:
    if (prompt := plain.prompt_fields(row)) is None:
        raise row.error("the answers have neither a prompt nor a prompt_id. Fill in one of them.")
    written, answers = row.written, []
    for column, model in row.reading.once(_announced).items():
        if column in written:
            cell = written[column]
            turns = cell if isinstance(cell, list) else [cell]
            texts = tuple(row.as_text(turn, column) for turn in turns) or ("",)
            answers.append(AnswerRecord(row.number, prompt, model, texts))
    return answers


def _announced(reading: Reading) -> dict[str, str]:
    columns = reading.once(_columns)
    if not reading.options.wide:
        reading.listener.advise(
            f"Each of these columns is taken as a model's answers: {', '.join(columns.values())}. "
            "--wide COLUMN chooses them, and --prompts-only leaves them all out."
        )
        if others := [one for one in _unknown(reading) if one not in columns]:
            reading.listener.advise(f"These columns are not read: {', '.join(others[:15])}.")
    return columns


def _columns(reading: Reading) -> dict[str, str]:
    """The model for each column of answers."""
    if reading.options.prompts_only:
        return {}
    unknown = _unknown(reading)
    if asked := set(map(column_key, reading.options.wide)):
        chosen = [name for name in unknown if column_key(name) in asked]
    else:
        chosen = _guessed({name: cells for name, cells in unknown.items() if _may_answer(name)})
    models = {name: without_label(name) for name in chosen}
    if not all(0 < len(model) <= MAX_NAME_LENGTH for model in models.values()):
        raise UserError(f"a column's name cannot be a model's: {quoted(list(models))}. Rename it.")
    return models


def _unknown(reading: Reading) -> dict[str, list[object]]:
    """The first cells of each column that has no other use."""
    taken = _PLAIN | set(map(column_key, reading.options.columns.values()))
    columns: dict[str, list[object]] = {}
    for row in reading.sample:
        for name, cell in row.written.items():
            if name.strip() and column_key(name) not in taken and storable(name) == name:
                columns.setdefault(name, []).append(cell)
    return columns


def _may_answer(name: str) -> bool:
    bare = without_label(name)
    return bool(bare) and not _DESCRIPTIVE.search(bare) and not _DESCRIPTIVE.search(name.strip())


def _guessed(columns: dict[str, list[object]]) -> list[str]:
    """Columns that are named like models, and those that vary as answers do, if there are two."""
    named = [name for name in columns if looks_like_model(name) or is_labelled(name)]
    found = [
        name
        for name, cells in columns.items()
        if all(isinstance(cell, str | bool | None) for cell in cells)
        and (name in named or _varies(cells, numbers_too=bool(named or re.search(r"\d", name))))
    ]
    return found if named or len(found) > 1 else []


def _varies(cells: list[object], numbers_too: bool) -> bool:
    texts = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    if not texts or numbers_too:
        return bool(texts)
    is_words = any(parse_number(text.strip()) is None for text in texts)
    return is_words and len(set(texts)) * 2 > len(texts)
