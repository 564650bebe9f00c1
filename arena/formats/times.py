"""Dates and times as people and programs spell them. Without a zone they are taken as UTC."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

_UNIX = re.compile(r"\d{9,19}(?:[.,]\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}\D")
# Two defaults that differ in every part of the date, to expose a part that is missing.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)


def parse_time(text: str) -> datetime:
    """Raises ValueError with a clause that says what is wrong."""
    if _UNIX.fullmatch(text):
        seconds = float(text.replace(",", "."))
        while seconds > 1e11:  # milliseconds, or finer
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    with suppress(ValueError, OverflowError):
        return _in_utc(datetime.fromisoformat(text))
    day_first = not _YEAR_FIRST.match(text)
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            plain, filled = (_in_utc(parser.parse(text, default=each)) for each in _DEFAULTS)
            swapped = _in_utc(parser.parse(text, default=_DEFAULTS[0], dayfirst=day_first))
    except (ValueError, OverflowError, parser.UnknownTimezoneWarning):
        raise ValueError("which is not a known way to write a time") from None
    if plain != filled:
        raise ValueError("which is not a whole date")
    if plain != swapped:
        raise ValueError("which could have the day or the month first")
    return plain


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
