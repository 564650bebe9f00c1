"""Rows from a grid of cells, such as a CSV file or a sheet."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile

from arena.formats.column_uses import split_columns
from arena.formats.reading import FileReading
from arena.formats.row import BadRow, Disputed, Row
from arena.util.names import column_key, name_key

# How far down the header may be, below a title or notes.
HEADER_SEARCH_ROWS = 20
# MMLU's files have no header, so they are known by their shape and given this one.
QUIZ_HEADER = ["question", "A", "B", "C", "D", "answer"]
_QUIZ_KEYS = {"A", "B", "C", "D"}
# Some layout has columns with these names, but cells often hold them too, and a file that has one
# twice has most likely only joined two tables.
_ORDINARY = {
    *("id", "name", "type", "text", "data", "input", "question", "score", "reason"),
    *("system", "context", "history", "tools"),
}
_LABELS = {"a", "b", "c", "d", "left", "right", "modela", "modelb"}


def header_merit(number: int, cells: Sequence[str], known_columns: Collection[str]) -> list[int]:
    """The header is the first row that names the most known columns, or else has several cells."""
    known = {column_key(cell.strip(' "')[:300]) for cell in cells} & set(known_columns)
    is_telling = known - _ORDINARY - _LABELS
    return [len(known) if is_telling else 0, min(_filled(cells), 2), -number, len(cells)]


def is_quiz(start: Sequence[Sequence[str]]) -> bool:
    rows, width = list(filter(_filled, dropwhile(_is_remark, start))), len(QUIZ_HEADER)
    keys = [cells[width - 1].strip().upper() if len(cells) >= width else "" for cells in rows]
    is_narrow = not any(_filled(cells[width:]) for cells in rows)
    return bool(keys) and set(keys) <= _QUIZ_KEYS and is_narrow


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _is_remark(cells: Sequence[str]) -> bool:
    """Such as a title above a quiz."""
    return _filled(cells) <= 2


def grid_rows(
    grid: Iterable[list[str]], header_row: int, reading: FileReading, first: int = 1
) -> Iterator[Row]:
    """Numbered as a spreadsheet would. With `header_row` 0, the grid is a quiz."""
    header, keys = QUIZ_HEADER, list(map(column_key, QUIZ_HEADER))
    has_begun, repeats = False, list[tuple[int, str]]()
    for number, cells in enumerate(grid, start=first):
        if number == header_row:
            header, keys = cells, _keys(number, cells, reading)
            last = {key: place for place, key in enumerate(keys)}
            repeats = [
                (at, key) for at, key in enumerate(keys) if key in _ORDINARY and at < last[key]
            ]
        # The header comes again where files were joined end to end.
        if number <= header_row or cells == header or not (text := "".join(cells)).strip():
            continue
        if not header_row and not has_begun and not (has_begun := not _is_remark(cells)):
            continue
        if len(cells) != len(header):
            if cells == ["```"]:  # copied from a chat, with its fence
                continue
            if any(map(str.strip, cells[len(header) :])):
                reading.listener.refuse(_overfull(number, header, cells))
                continue
            # Some programs leave off empty cells at the end of a row.
            cells += [""] * (len(header) - len(cells))
        by_key = dict(zip(keys, cells, strict=False))
        for place, key in repeats:
            if cells[place] != by_key[key]:
                by_key[key] = Disputed(by_key[key])
        yield Row(number, by_key, reading, header, cells, len(text))


def _keys(number: int, cells: list[str], reading: FileReading) -> list[str]:
    keys = [column_key(cell) for cell in cells]
    # Answers are read by their column's own name, so gpt-4 and gpt_4 can be two models.
    wide = set(map(column_key, split_columns(reading.options.wide, cells)))
    names = [name_key(cell.strip()) for cell in cells]
    marks = [name if key in wide else key for name, key in zip(names, keys, strict=True)]
    counts = Counter(marks)
    for cell, key, mark in zip(cells, keys, marks, strict=True):
        if counts[mark] > 1 and key in reading.known_columns and key not in _ORDINARY:
            raise BadRow(number, f"the column {cell.strip()!r} appears twice. Remove one.")
    return keys


def _overfull(number: int, header: list[str], cells: list[str]) -> BadRow:
    values = [*cells[: len(header)], cells[len(header) :]]
    return Row(number, {}, header=[*header, "further cells"], values=values).error(
        f"there are {len(cells):,} cells under {len(header)} column names. "
        "Put quotation marks around a cell that holds the separator."
    )
