"""JSON inside a chat. It gets one spelling, as each maker's own spacing would tell its name."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arena.formats.json_cells import Numeral, json_text, written_out
from arena.formats.limits import NESTING
from arena.formats.row import BadRow, Row
from arena.text.printable import storable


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


def arguments_text(value: Any) -> str:
    """Return a call's arguments as uniform JSON. Those that are not JSON stay as written."""
    return "{}" if value in (None, "") else uniform_json(value)


def result_text(value: Any) -> str:
    """Return what a tool gave. Text of several lines may be a file's, so it keeps its layout."""
    if isinstance(value, str) and ("\n" in value or not value.startswith(("[", "{"))):
        return storable(str(value))
    return "" if value is None else uniform_json(value)


def uniform_json(value: Any) -> str:
    """Return JSON on one line, with keys in their order and numbers as they were spelt."""
    if not isinstance(value, str):
        return storable(json_text(value))
    try:
        return storable(json_text(_DECODER.decode(value)))
    except (ValueError, RecursionError):
        return storable(str(value))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("Spelling this again would lose one of a key's values.")
    return found


_DECODER = json.JSONDecoder(
    parse_int=Numeral,
    parse_float=Numeral,
    parse_constant=Numeral,
    object_pairs_hook=_without_repeats,
)
