"""CSV and its relatives."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np

from arena.formats.columnar import coded
from arena.formats.grid import HEADER_SEARCH_ROWS, grid_rows, header_merit, is_quiz
from arena.formats.limits import MEGABYTE, ROW_SIZE, RowLimits
from arena.formats.reading import FileReading
from arena.formats.row import BadRow, Row
from arena.formats.text_blocks import LINE_WEIGHT, line_ends
from arena.util.names import column_key
from ratings.arrays import Ints
from ratings.numbering import Coded

DELIMITERS = ",\t;|"
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe leads.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
# Only exports have these columns, which outlast a spreadsheet. Any other header from
# `write_header` has needless quotation marks around its last name alone.
_OWN_COLUMNS = re.compile(
    r"reference\W+reference_turns|bad_row_file\W+bad_row|conversation_b\W+weight\W+share_a"
)
_OWN_QUOTING = re.compile(r'(?:\w+,)+"\w+"\r')
_PAIRING = (
    "Put a cell that holds quotation marks inside quotation marks, and double those within it."
)

csv.field_size_limit(2**31 - 1)  # the limit on a row comes first


class Delimited:
    """The parser of one file, as `read_blocks` needs it."""

    def __init__(self, file: TextIO, reading: FileReading) -> None:
        self._reading, self._is_own = reading, is_guarded(file)
        self._delimiter, self._header_row, self._padded = find_header(file, reading.known_columns)
        self._has_quoting = self._delimiter != "\t" or not _quotes_are_text(file)
        self._header: list[str] = []  # once it has been passed

    def records(self, lines: Iterator[str], first: int) -> Iterator[list[str]]:
        limits, number, size = RowLimits(), first, 0

        def checked_lines() -> Iterator[str]:
            nonlocal size
            for line in lines:
                is_long = len(line) > limits.values
                if is_long and (refusal := limits.overfull(line, self._delimiter)):
                    raise BadRow(number, refusal)
                size += len(line) + LINE_WEIGHT
                if size > limits.row:
                    problem = f"{ROW_SIZE.refusal} Or a quotation is left open. {_PAIRING}"
                    raise BadRow(number, problem)
                yield line

        reader = csv.reader(
            checked_lines(),
            delimiter=self._delimiter,
            strict=True,
            skipinitialspace=self._padded,
            quoting=csv.QUOTE_MINIMAL if self._has_quoting else csv.QUOTE_NONE,
        )
        try:
            for cells in reader:
                if size > limits.cell and (refusal := limits.broken_by(cells)):
                    self._reading.listener.refuse(BadRow(number, refusal))
                    cells = []
                if self._is_own:
                    cells = list(map(unguarded, cells))
                if number == self._header_row:
                    self._header = cells
                yield cells
                number, size = number + 1, 0
        except csv.Error as error:  # there is no telling where the next row starts
            problem = f"the quotation marks do not pair up ({error}). {_PAIRING}"
            raise BadRow(number, problem) from None

    def rows(self, records: Iterator[list[str]], first: int) -> Iterator[Row]:
        if not self._header:
            return grid_rows(records, self._header_row, self._reading, first)
        return grid_rows(chain([self._header], records), first - 1, self._reading, first - 1)

    def ends(self, block: bytes) -> Ints:
        ends = line_ends(block)
        if not self._has_quoting or b'"' not in block:
            return ends
        data = np.frombuffer(block + b"\n", np.uint8)
        quotes = np.flatnonzero(data == ord('"'))
        # Arrow would let a stray quotation mark swallow rows, so each must be at a cell's edge.
        outside = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
        if not np.isin(outside, list(f'{self._delimiter}"\r\n'.encode())).all():
            return ends[:0]
        is_outside = np.searchsorted(quotes, ends) % 2 == 0
        return ends[np.flatnonzero(is_outside)]

    def columns(self, block: bytes, ends: Ints, keys: Collection[str]) -> dict[str, Coded] | None:
        import pyarrow.csv

        own_keys = list(map(column_key, self._header))
        places = [place for place, key in enumerate(own_keys) if key in keys]
        has_twins = len({own_keys[place] for place in places}) < len(places)
        # Arrow drops a byte-order mark, and some of its versions trip over a zero byte.
        is_odd = block.startswith(codecs.BOM_UTF8) or b"\0" in block
        if not places or has_twins or is_odd or self._padded:
            return None
        names = list(map(str, range(len(own_keys))))
        has_quotes = self._has_quoting and b'"' in block
        # Where Arrow divides its work between a quoted \r and \n, it loses the \n.
        part_size = len(block) + 1 if has_quotes and b"\r" in block else MEGABYTE
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=names, block_size=part_size),
            pyarrow.csv.ParseOptions(
                delimiter=self._delimiter,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[place] for place in places],
                column_types=dict.fromkeys(names, pyarrow.string()),
            ),
        )
        columns = {at: coded(table[names[at]].combine_chunks(), self._cells) for at in places}
        may_repeat_header = all(self._header[place] in columns[place] for place in places)
        if len(table) != len(ends) or may_repeat_header:
            return None
        return {own_keys[place]: columns[place] for place in places}

    def _cells(self, array: Any) -> list[str]:
        cells: list[str] = array.to_pylist()
        return list(map(unguarded, cells)) if self._is_own else cells


def _start(file: TextIO, size: int = MEGABYTE) -> str:
    file.seek(0)
    return file.read(size)


def _quotes_are_text(file: TextIO) -> bool:
    """Many programs write tab-separated text with no quoting, so a cell may start with a quote."""
    text = _start(file)
    lines = io.StringIO(text, newline="").readlines()[: None if len(text) < MEGABYTE else -1]
    if len({line.count("\t") for line in lines if line.strip()}) != 1:
        return False
    try:
        return len(list(csv.reader(lines, delimiter="\t", strict=True))) < len(lines)
    except csv.Error:
        return True


def is_guarded(file: TextIO) -> bool:
    """Whether Pairena wrote it. In any other file, a leading apostrophe is part of the text."""
    start = _start(file, 2000)
    return bool(_OWN_COLUMNS.search(start) or _OWN_QUOTING.match(start))


def write_header(file: TextIO, columns: Sequence[str]) -> None:
    """So that `is_guarded` knows the file again."""
    names = ",".join(columns)
    if re.fullmatch(r"\w+(?:,\w+)+", names) and not _OWN_COLUMNS.search(names):
        file.write(f'{",".join(columns[:-1])},"{columns[-1]}"\r\n')
    else:
        write_delimited(file, columns, [])


def unguarded(cell: str) -> str:
    """Without the apostrophe that kept it from running as a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def write_delimited(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which no text can run as a formula."""
    writer = csv.writer(file)
    for row in chain([columns] if columns else [], rows):
        writer.writerow(f"'{cell}" if _looks_like_formula(cell) else cell for cell in row)


def _looks_like_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def find_header(file: TextIO, known_columns: Collection[str]) -> tuple[str, int, bool]:
    """The delimiter, the header's row, and whether a space follows each delimiter."""
    start, candidates = _start(file), []
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter)
        rows = list(islice(reader, HEADER_SEARCH_ROWS))
        if is_quiz(rows):
            return delimiter, 0, all(one.startswith(" ") for cells in rows for one in cells[1:])
        for number, cells in enumerate(rows, start=1):
            padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
            merit = header_merit(number, cells, known_columns)
            candidates.append((merit, (delimiter, number, padded)))
    return max(candidates)[1] if candidates else (",", 1, False)
