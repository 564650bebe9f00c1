"""Which columns seem to hold a model's answers. This only preselects: the user decides."""

import re
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean

from arena.formats import plain
from arena.formats.mapping import CONTEXT_SYNONYMS
from arena.formats.model_names import is_labelled, without_label
from arena.formats.row import Row
from arena.text.identity import looks_like_model
from arena.util.names import column_key
from arena.util.numbers import parse_number

Cells = list[object]
# Answers to one prompt are seldom this many times shorter than each other.
_LENGTH_RATIO = 5
_PLAIN = set(map(column_key, plain.FIELDS))
# A column whose name ends like this describes the prompt, or an answer.
_DESCRIPTIVE = re.compile(
    r"(?:^|[\W_])(?:id|uid|idx|index|no|number|row|unnamed.*|name|title|slug|url|link|source|author"
    r"|owner|by|reviewer|date|time|created.*|updated.*|split|set|dataset|task|type|kind|topic"
    r"|subject|domain|scenario|tags?|labels?|lang|language|locale|level|difficulty|notes?|remarks?"
    r"|comments?|feedback|status|description|context|input|instructions?|prompt|question|rubric"
    r"|criteria|hint|solution|rationale|explanation|expected|gold|target|truth|ideal|reference"
    r"|correct|options|choices|metadata|license|stop|scores?|rating|tokens|length|latency|cost"
    r"|persona|setting|style|tone|audience|extra|group|batch|subcategory)$",
    re.IGNORECASE,
)


def cells_by_column(rows: Iterable[Row]) -> dict[str, Cells]:
    columns: dict[str, Cells] = {}
    for row in rows:
        for name, cell in row.written.items():
            columns.setdefault(name, []).append(cell)
    return columns


def further_columns(rows: Iterable[Row]) -> dict[str, Cells]:
    """Return the named columns that are no plain field, and that no option has taken away."""
    rows = list(rows)
    keys = {key for row in rows for key in row.cells if key} - _PLAIN
    columns = cells_by_column(rows)
    return {name: cells for name, cells in columns.items() if column_key(name) in keys}


def likely_answers(columns: Mapping[str, Cells]) -> list[str]:
    """Return the columns that are named like answers, and those whose cells resemble answers."""
    texts = {name: _texts(cells) for name, cells in columns.items() if _may_answer(name, cells)}
    named = [name for name in texts if looks_like_model(name) or is_labelled(name)]
    # Beside "gpt-4", numbers under "gpt-4 wait" are a measure of its answers.
    measures = [name for name in named if is_numeric(texts[name]) and _extends(name, named)]
    named = [name for name in named if name not in measures]
    known = [texts[name] for name in named if texts[name]]
    return [
        name
        for name in texts
        if name in named or (name not in measures and _resembles(texts[name], known))
    ]


def _may_answer(name: str, cells: Cells) -> bool:
    if not column_key(name) or any(isinstance(cell, dict) for cell in cells):
        return False
    if any(re.fullmatch(pattern, column_key(name)) for pattern in CONTEXT_SYNONYMS.values()):
        return False
    return not _DESCRIPTIVE.search(without_label(name)) and not _DESCRIPTIVE.search(name.strip())


def _extends(name: str, others: Iterable[str]) -> bool:
    return any(re.match(rf"{re.escape(other)}[ _]", name) for other in others)


def _resembles(texts: list[str], known: list[list[str]]) -> bool:
    if not texts:
        return False
    if is_numeric(texts) and not (known and all(map(is_numeric, known))):
        return False
    if not known:
        return varies(texts)
    length = mean(map(len, texts))
    return any(
        varies(texts) >= varies(answers) and length * _LENGTH_RATIO >= mean(map(len, answers))
        for answers in known
    )


def _texts(cells: Sequence[object]) -> list[str]:
    turns = (turn for cell in cells for turn in (cell if isinstance(cell, list) else [cell]))
    return [turn.strip() for turn in turns if isinstance(turn, str) and turn.strip()]


def is_numeric(cells: Sequence[object]) -> bool:
    texts = _texts(cells)
    return bool(texts) and None not in map(parse_number, texts)


def varies(texts: list[str]) -> bool:
    return len(set(texts)) * 2 > len(texts)
