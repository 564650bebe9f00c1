"""Dates and times as people and programs spell them. Without a zone they are taken as UTC."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

_UNIX = re.compile(r"\d{9,19}(?:[.,]\d+)?")
# Days since the spreadsheets' epoch, for 1982 to 2064.
_SERIAL = re.compile(r"[3-5]\d{4}(?:[.,]\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-] ?(\d{1,2})[./-] ?\d{2}")
_YEAR_FIRST = re.compile(r"\d{4}\D")
# Two defaults that differ in every part of the date, to expose a part that is missing.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)


class AmbiguousDate(ValueError):
    pass


def date_order(text: str) -> str:
    """The order that the text gives away, if it does."""
    found = _DAY_AND_MONTH.match(text)
    first, second = map(int, found.groups()) if found else (0, 0)
    return "day-first" if first > 12 else "month-first" if second > 12 else ""


def parse_time(text: str, order: str = "") -> datetime:
    """Raises ValueError with a clause that says what is wrong."""
    if _UNIX.fullmatch(text):
        seconds = float(text.replace(",", "."))
        while seconds > 1e11:  # milliseconds, or finer
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    if _SERIAL.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    with suppress(ValueError, OverflowError):
        return _in_utc(datetime.fromisoformat(text))
    day_first = not _YEAR_FIRST.match(text)
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            plain, filled = (_in_utc(parser.parse(text, default=each)) for each in _DEFAULTS)
            swapped = _in_utc(parser.parse(text, default=_DEFAULTS[0], dayfirst=day_first))
    except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
        raise ValueError("which is not a known way to write a time") from None
    if plain != filled:
        raise ValueError("which is not a whole date")
    if plain != swapped and not order:
        raise AmbiguousDate("which could have the day or the month first")
    return swapped if order == "day-first" else plain


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
