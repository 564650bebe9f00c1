"""CSV and its relatives."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TextIO

from arena.formats.row import BadRow, Row, column_key

DELIMITERS = ",\t;|"
# How far down the header may be, below a title or notes.
HEADER_SEARCH_ROWS = 20
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe leads.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")

csv.field_size_limit(2**31 - 1)


def read_delimited(file: TextIO, known_columns: Collection[str]) -> Iterator[Row]:
    """Rows, numbered as a spreadsheet would, below the first that names the most known columns."""
    delimiter, header_row, padded = find_header(file, known_columns)
    file.seek(0)
    reader = csv.reader(file, delimiter=delimiter, strict=True, skipinitialspace=padded)
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            if number == header_row:
                header = _header(number, cells, known_columns)
            # The header comes again where files were joined end to end.
            elif number > header_row and any(map(str.strip, cells)) and cells != header:
                yield _row(number, header, cells)
    except csv.Error as error:
        raise BadRow(
            number + 1,
            f"the quotation marks do not pair up ({error}). Put a cell that holds quotation "
            "marks inside quotation marks, and double those within it.",
        ) from None


def unguarded(cell: str) -> str:
    """Without the apostrophe that kept it from running as a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def write_delimited(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which no text can run as a formula; reading it gives the same text back."""
    writer = csv.writer(file)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(f"'{cell}" if _looks_like_formula(cell) else cell for cell in row)


def _looks_like_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def find_header(file: TextIO, known_columns: Collection[str]) -> tuple[str, int, bool]:
    """The delimiter, the header's row, and whether a space follows each delimiter."""
    candidates = []
    for delimiter in DELIMITERS:
        file.seek(0)
        rows = islice(csv.reader(file, delimiter=delimiter), HEADER_SEARCH_ROWS)
        for number, cells in enumerate(rows, start=1):
            known = len({column_key(cell.strip(' "')) for cell in cells} & set(known_columns))
            padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
            filled = any(map(str.strip, cells))
            candidates.append(((known, filled, -number, len(cells)), (delimiter, number, padded)))
    return max(candidates)[1] if candidates else (",", 1, False)


def _header(number: int, cells: list[str], known_columns: Collection[str]) -> list[str]:
    keys = [column_key(cell) for cell in cells]
    for cell, key in zip(cells, keys, strict=True):
        if key in known_columns and keys.count(key) > 1:
            raise BadRow(number, f"the column {cell.strip()!r} appears twice. Remove one.")
    return cells


def _row(number: int, header: list[str], cells: list[str]) -> Row:
    if any(map(str.strip, cells[len(header) :])):
        raise BadRow(
            number,
            f"there are {len(cells)} cells under {len(header)} column names. "
            "Put quotation marks around a cell that holds the separator.",
        )
    # Some programs leave off empty cells at the end of a row.
    filled = cells + [""] * (len(header) - len(cells))
    return Row(
        number,
        {column_key(name): unguarded(cell) for name, cell in zip(header, filled, strict=False)},
    )
