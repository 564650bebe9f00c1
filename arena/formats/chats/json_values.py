"""Reading the values inside a chat, whose formats name and nest them in many ways."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arena.formats.json_cells import written_out
from arena.formats.limits import NESTING
from arena.formats.row import BadRow, Row


@contextmanager
def inside(row: Row, field: str) -> Iterator[None]:
    """Make an error about something within a cell name that cell."""
    try:
        yield
    except BadRow as error:
        raise row.error(f"in {field}, {error}") from None
    except RecursionError:
        # JSON that is held in a text has not met the file's limit on nesting.
        raise row.error(f"in {field}, {NESTING.refusal}") from None


def parsed(row: Row, value: Any, field: str) -> Any:
    """Return the list or object that a text spells, and anything else as it is."""
    if not isinstance(value, str):
        return value
    text = row.as_text(value, field)
    found = written_out(text) if text.lstrip().startswith(("[", "{")) else None
    return text if found is None else found


def objects(row: Row, field: str) -> list[Row]:
    return [row.part(one, f"each of {field}") for one in row.items(field)]


def first_given(row: Row, *fields: str) -> Any:
    """Return the first value that is not null. Parquet gives every object the others' keys."""
    for field in fields:
        value = row.raw(field)
        if value is not None:
            return value
    return None


def first_text(row: Row, *fields: str) -> str:
    return next(filter(None, map(row.text, fields)), "")


def whole_number(value: Any) -> int | None:
    """Return a count or a place, or None if the value is neither."""
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None
