"""One row of a table, and the strict reading of its cells."""

import ast
import hashlib
import json
import math
import re
import unicodedata
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from arena.errors import UserError
from arena.formats.records import MAX_NAME_LENGTH
from arena.formats.times import parse_time

_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0"), False),
}
# Neither database can store a NUL or half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_WHOLE_FLOAT = re.compile(r"(?:0|[1-9]\d*)\.0")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")


class BadRow(UserError):
    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


@lru_cache(maxsize=4096)
def column_key(header: str) -> str:
    """One spelling for "Model A", "model-a", "modelA" and "model_a"."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", header).casefold()


def tidy_name(text: str) -> str:
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}…"


@dataclass(frozen=True, slots=True)
class Row:
    """Cells by column key. Numbers in JSON arrive as the text that spelt them."""

    number: int
    cells: dict[str, Any]

    def error(self, problem: str) -> BadRow:
        return BadRow(self.number, problem)

    def has(self, *fields: str) -> bool:
        return all(column_key(field) in self.cells for field in fields)

    def raw(self, field: str) -> Any:
        return self.cells.get(column_key(field))

    def text(self, field: str) -> str:
        """The cell exactly as written; empty if it is absent or null."""
        return self.as_text(self.raw(field), field)

    def as_text(self, value: Any, field: str) -> str:
        if isinstance(value, list | dict):
            raise self.error(f"{field} must be text, but is {quoted(value)}.")
        if isinstance(value, bool):
            return json.dumps(value)
        return _UNSTORABLE.sub("\ufffd", value) if value else ""

    def name(self, field: str) -> str:
        """A name or id: one line, in which the kind and amount of space are slips."""
        name = tidy_name(self.text(field))
        if len(name) > MAX_NAME_LENGTH:
            raise self.error(f"{field} is longer than the limit of {MAX_NAME_LENGTH} characters.")
        return name

    def identifier(self, field: str) -> str:
        """An id. pandas writes 7 as 7.0 wherever its column has a gap."""
        name = self.name(field)
        return name[:-2] if _WHOLE_FLOAT.fullmatch(name) else name

    def required_name(self, field: str) -> str:
        if name := self.name(field):
            return name
        raise self.error(f"{field} is empty. Fill it in or remove the row.")

    def turns(self, field: str) -> tuple[str, ...]:
        """A list of texts, which a CSV cell holds as JSON."""
        value = self.raw(field)
        if isinstance(value, str) and value.strip():
            value = _written_list(value)
        elif isinstance(value, str) or value is None:
            return ()
        if not isinstance(value, list):
            raise self.error(f'{field} must be a list such as ["first turn", "second turn"].')
        return tuple(self.as_text(turn, f"each turn in {field}") for turn in value)

    def decimal(self, field: str) -> float | None:
        if not (text := self.text(field).strip()):
            return None
        if _THOUSANDS_OR_DECIMAL.fullmatch(text):
            raise self.error(f"{field} is {text}, which can be read two ways. Use a decimal point.")
        try:
            value = float(text.replace(",", ".").removesuffix("%"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{field} is {quoted(text)}, which is not a number.")
        return value / 100 if text.endswith("%") else value

    def flag(self, field: str, default: bool) -> bool:
        text = self.text(field).strip()
        if text and text.casefold() not in _TRUTH:
            raise self.error(f"{field} is {quoted(text)}; use true or false.")
        return _TRUTH.get(text.casefold(), default)

    def time(self, field: str) -> datetime | None:
        text = self.text(field).strip()
        try:
            return parse_time(text) if text else None
        except ValueError as error:
            raise self.error(
                f"{field} is {quoted(text)}, {error}. Write it like 2025-03-31T14:05:00Z."
            ) from None

    def digest(self) -> str:
        filled = {key: value for key, value in self.cells.items() if value not in (None, "")}
        return text_digest(filled)


def _written_list(text: str) -> object:
    """A list as JSON spells it, or as pandas does in CSV; None if it is neither."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_int=str, parse_float=str)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text.strip())
        # Python would join numpy's ['a' 'b'] into one text, so it must spell it back the same.
        if repr(value) == text.strip() and all(isinstance(turn, str) for turn in value):
            return value
    return None


def text_digest(value: object) -> str:
    """A short, stable fingerprint of anything that JSON can hold. Digests are stored."""
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=16).hexdigest()
