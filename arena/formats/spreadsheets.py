"""Cells that a spreadsheet has formatted, or filled with an error."""

from typing import Self

ERRORS = {
    *("#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A", "#SPILL!", "#CALC!"),
    "#ERROR!",  # Google Sheets' own
}


class Formatted(str):
    """A number or a date with its whole value, for scores, times and ids. A text is `shown`."""

    shown: str

    def __new__(cls, value: str, shown: str) -> Self:
        cell = super().__new__(cls, value)
        cell.shown = shown
        return cell


class ErrorCell(str):
    """A workbook's cell whose formula failed."""
