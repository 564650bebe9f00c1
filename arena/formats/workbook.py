"""Excel workbooks, a sheet at a time."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from itertools import chain, islice
from typing import Any

from arena.formats.grid import HEADER_SEARCH_ROWS, grid_rows, header_merit, is_quiz
from arena.formats.limits import MEGABYTE, ROW_SIZE, Limit, RowLimits
from arena.formats.number_formats import shown_date, shown_number
from arena.formats.reading import FileReading
from arena.formats.row import BadRow, Row
from arena.formats.spreadsheets import ErrorCell, Formatted
from arena.formats.unpacking import Archive, Stored
from arena.text.identity import looks_like_model
from arena.util.errors import UserError

MARK = "xl/workbook.xml"
TEXT_SIZE = Limit("ARENA_MAX_WORKBOOK_MB", 512, "the workbook's text, which is read whole,")
_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_ROW_END = re.compile(rb"[</:]row[ >]")
_LAST_ROW = 1 << 20


class Workbook:
    def __init__(self, stored: Stored, archive: Archive) -> None:
        import openpyxl  # here, as few commands need it

        sheets = [one for one in archive.infolist() if one.filename.startswith("xl/worksheets/")]
        TEXT_SIZE.check(sum(one.file_size for one in archive.infolist() if one not in sheets))
        for sheet in sheets:
            _check_row_sizes(archive, sheet)
        # A program such as pandas stores the text "=2+2" as a formula, with no real result.
        has_results = not _NEVER_CALCULATED.search(archive.read(MARK))
        with _naming_damage(), warnings.catch_warnings(action="ignore"):
            self._book: Any = openpyxl.load_workbook(
                stored.open_anywhere(), read_only=True, data_only=has_results, keep_links=False
            )
            self.sheets: list[str] = [
                sheet.title for sheet in self._book.worksheets if sheet.sheet_state == "visible"
            ]
            self._lengths = {name: self._book[name].max_row for name in self.sheets}

    def rows(self, sheet: str, reading: FileReading) -> Iterator[Row]:
        if len(self.sheets) == 1 and looks_like_model(sheet):
            reading.document = {"model": sheet}
        grid = self._grid(sheet, reading)
        start = list(islice(grid, HEADER_SEARCH_ROWS))
        merits = {
            number: header_merit(number, cells, reading.known_columns)
            for number, cells in enumerate(start, start=1)
        }
        header_row = 0 if is_quiz(start) else max(merits, key=merits.__getitem__, default=1)
        return grid_rows(chain(start, grid), header_row, reading)

    def _grid(self, name: str, reading: FileReading) -> Iterator[list[str]]:
        sheet, limits, number = self._book[name], RowLimits(), 0
        reading.progress = lambda: min(number / (self._lengths[name] or _LAST_ROW), 1)
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
        with _naming_damage():
            for number, row in enumerate(sheet.iter_rows(), start=1):
                if number > _LAST_ROW:
                    raise BadRow(number, "no sheet has this many rows. Save it again.")
                cells = list(map(_cell, row))
                while cells and not cells[-1]:
                    cells.pop()
                if refusal := limits.broken_by(cells):
                    reading.listener.refuse(BadRow(number, refusal))
                    cells = []
                yield cells


def _check_row_sizes(archive: Archive, sheet: Any) -> None:
    if sheet.file_size > ROW_SIZE.most:
        size = 0
        with archive.open(sheet) as file:
            while block := file.read(MEGABYTE):
                ROW_SIZE.check(size := 0 if _ROW_END.search(block) else size + len(block))


def _cell(cell: Any) -> str:
    written, code = _written(cell), cell.number_format or "General"
    shown = None
    if cell.data_type == "e":
        return ErrorCell(written)
    if isinstance(cell.value, date | time):
        shown = shown_date(cell.value, code)
    elif type(cell.value) in (int, float) and math.isfinite(cell.value):
        shown = shown_number(cell.value, code)
    return written if shown in (None, written) else Formatted(written, str(shown))


def _written(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and (zeros := re.fullmatch("0+", cell.number_format or "")):
        return f"{int(value):0{len(zeros[0])}}" if value == int(value) else str(value)
    return "" if value is None else str(value)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsing meets
        cause = str(error).partition("\n")[0][:100]
        raise UserError(f"this workbook is damaged ({cause}). Save it again.") from None
