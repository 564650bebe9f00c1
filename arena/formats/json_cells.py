"""Lists and objects in cells: reading them from text, looking inside, and spelling them out."""

import ast
import json
import warnings
from contextlib import suppress
from typing import Any

from arena.messages.json_spelling import Numeral

# Python's parser needs many times a text's size.
_LONGEST_LITERAL = 4 << 20


def spelt_out(value: object) -> str:
    """A text as it is, nothing as no text, and anything else as JSON."""
    return value or "" if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def dig(value: Any, *path: str | int) -> Any:
    """What lies at a path of keys and places; None if anything on the way is missing."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def written_out(text: str) -> object:
    """A list or object as JSON spells it, or as pandas does in CSV; None if it is neither."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_int=Numeral, parse_float=Numeral)
    if len(text) > _LONGEST_LITERAL:
        return None
    text = text.replace("}\n {", "}, {")  # numpy's way between objects; no text has a bare line end
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text.strip())
        # Python would join numpy's ['a' 'b'] into one text, so it must spell it back the same.
        if repr(value) == text.strip():
            return json.loads(json.dumps(value), parse_int=Numeral, parse_float=Numeral)
    return None
