"""What spreadsheets put into a table beside its content: formats, errors and totals."""

from collections.abc import Iterable
from typing import Self

from arena.util.numbers import parse_number

ERRORS = frozenset(
    ("#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A", "#SPILL!", "#CALC!")
) | {"#ERROR!"}  # Google Sheets' own
_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "average", "avg", "mean"}


class Formatted(str):
    """A number or a date with its whole value, for scores, times and ids. A text is `shown`."""

    shown: str

    def __new__(cls, value: str, shown: str) -> Self:
        cell = super().__new__(cls, value)
        cell.shown = shown
        return cell


class ErrorCell(str):
    """A workbook's cell whose formula failed."""


def totals_label(cells: Iterable[object]) -> str:
    """Return the word, such as "Total", if a row has only that and then numbers."""
    filled = (cell for cell in cells if cell not in (None, ""))
    label = next(filled, "")
    if not isinstance(label, str) or label[:20].strip(" :").casefold() not in _TOTALS:
        return ""
    numbers = [parse_number(str(cell).strip().lstrip("$€£")) for cell in filled]
    return label if numbers and None not in numbers else ""
