"""One spelling for the JSON in calls and results, as each maker's spacing would tell its name."""

import json
from typing import Any

from arena.text.json_text import is_json, respelt
from arena.text.printable import storable


class Numeral(str):
    """A number, as the text that spelt it."""

    __slots__ = ()


def json_text(value: object) -> str:
    """Return a value as JSON, with its numbers as they were spelt."""
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key, ensure_ascii=False)}: {json_text(value[key])}" for key in value)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(json_text, value))}]"
    if isinstance(value, Numeral):
        return str(value)
    return json.dumps(value, ensure_ascii=False)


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
    return storable(respelt(value) if is_json(value) else str(value))
