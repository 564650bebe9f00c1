"""JSON of any length, one value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from arena.formats.limits import MEGABYTE, NESTING, RowLimits
from arena.formats.row import BadRow
from arena.messages.json_spelling import Numeral

# Numbers keep their spelling, so that an answer of 1e3 or 0.50 is not retyped. NaN is how
# pandas writes a missing value.
DECODER = json.JSONDecoder(
    parse_int=Numeral, parse_float=Numeral,
    parse_constant=lambda name: None if name == "NaN" else name,
)  # fmt: skip
_BETWEEN = re.compile(r"(?>(?:[\s,\ufeff]+|(?://|#|```)[^\n]*)*)")
# An error this close to the end of what has been read may only mean that more is needed.
_LONGEST_TOKEN = 16


class InvalidJson(BadRow):
    def __init__(self, number: int, cause: str, place: str, text: str = "") -> None:
        self.fault = f"{cause}, {place}"
        problem = f"this is not valid JSON ({self.fault}). Mend or remove the row."
        super().__init__(number, problem, {"text": text} if text else None)


class JsonStream:
    """Reads a file from its start, a piece at a time, or a text that is already in memory."""

    def __init__(self, source: TextIO | str, decoder: json.JSONDecoder = DECODER) -> None:
        self._file: TextIO | None = None
        self._text = ""  # what has been read and not yet dropped
        if isinstance(source, str):
            self._text = source
        else:
            self._file = source
            source.seek(0)
        self._decoder, self._limits = decoder, RowLimits()
        self._at = 0  # in `_text`
        self._characters_before, self._lines_before, self._column = 0, 0, 0
        self.number = 1  # of the row that is being read, for errors
        self.last = ""  # the text of the latest value
        self.key_start = 0  # the position of the latest key

    @property
    def position(self) -> int:
        """How many characters of the source have been passed."""
        return self._characters_before + self._at

    def peek(self) -> str:
        """The first character of what comes next; empty at the end."""
        while True:
            end = _BETWEEN.match(self._text, self._at).end()  # type: ignore[union-attr]
            if end < len(self._text) - _LONGEST_TOKEN or not self._read_more():
                self._at = end
                return self._text[end : end + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._text) - _LONGEST_TOKEN
                if (near_end or error.msg.startswith("Unterminated")) and self._read_more():
                    continue
                raise self._invalid(error.msg, error.pos) from None
            except RecursionError:
                raise BadRow(self.number, NESTING.refusal) from None
            self.last, self._at = self._text[self._at : end], end
            return value

    def span(self) -> slice:
        """Pass over the next value, and return where it lies in the source."""
        self.value()
        return slice(self.position - len(self.last), self.position)

    def items(self) -> Iterator[None]:
        """Stops before each item of an array, which the caller must then read."""
        self._take("[")
        while self.peek() != "]":
            yield
        self._take("]")

    def keys(self) -> Iterator[str]:
        """Stops before each value of an object, which the caller must then read."""
        self._take("{")
        while self.peek() != "}":
            if self.peek() != '"':
                raise self._invalid("Expecting a name in double quotes", self._at)
            self.key_start = self.position
            key = self.value()
            self._take(":")
            yield key
        self._take("}")

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting {mark!r}", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        if self._file is None:
            return False
        kept = self._text[self._at :]
        if refusal := self._limits.overfull(kept):
            raise BadRow(self.number, refusal)
        if not (more := self._file.read(max(MEGABYTE, len(kept) // 4))):
            return False
        line, column = self._place(self._at)
        self._lines_before, self._column = line - 1, column - 1
        self._characters_before += self._at
        self._text, self._at = kept + more, 0
        return True

    def _place(self, position: int) -> tuple[int, int]:
        line_start = self._text.rfind("\n", 0, position)
        column = position - line_start + (self._column if line_start < 0 else 0)
        return self._lines_before + self._text.count("\n", 0, position) + 1, column

    def _invalid(self, cause: str, position: int) -> InvalidJson:
        line, column = self._place(position)
        return InvalidJson(self.number, cause, f"character {column} of line {line}")
