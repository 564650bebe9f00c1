"""JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from arena.formats.row import BadRow, Row, column_key

# Numbers keep their spelling, so that an answer of 1e3 or 0.50 is not retyped. NaN is how
# pandas writes a missing value.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name,
)  # fmt: skip
_REMARKS = ("//", "#", "```")
_START = re.compile(r'(?:\s*(?://|#|```).*\n)*+\s*(?:\[\s*(?:[{\]])|\{\s*["}\'])')
_BETWEEN = re.compile(r"[\s,\ufeff]*")


def looks_like_json(start: str) -> bool:
    return bool(_START.match(start))


def read_json(file: TextIO) -> Iterator[Row]:
    """Rows are numbered by line, or by place in the array."""
    _, first_line = next(_lines(file), (0, ""))
    file.seek(0)
    if first_line.startswith("[") or first_line == "{":
        yield from _read_whole("".join(line for line in file if not line.startswith(_REMARKS)))
        return
    for number, text in _lines(file):
        yield _row(number, _decode(number, text.removesuffix(","), 0, alone=True)[0])


def write_json_lines(file: TextIO, rows: Iterable[Mapping[str, object]]) -> None:
    for row in rows:
        file.write(json.dumps(row, ensure_ascii=False) + "\n")


def _lines(file: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(file.readline, ""), start=1):
        if (text := line.strip().lstrip("\ufeff")) and not text.startswith(_REMARKS):
            yield number, text


def _read_whole(text: str) -> Iterator[Row]:
    """An array, or indented objects one after another."""
    text = text.strip()
    in_array = text.startswith("[")
    position, number = int(in_array), 1
    while True:
        position += len(_BETWEEN.match(text, position)[0])  # type: ignore[index]
        if position == len(text) - in_array and (not in_array or text.endswith("]")):
            return
        value, position = _decode(number, text, position)
        yield _row(number, value)
        number += 1


def _decode(number: int, text: str, position: int, alone: bool = False) -> tuple[Any, int]:
    try:
        return (_DECODER.decode(text), len(text)) if alone else _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        place = f"character {error.colno}" + ("" if alone else f" of line {error.lineno}")
        raise BadRow(
            number, f"this is not valid JSON ({error.msg}, {place}). Mend or remove the row."
        ) from None
    except RecursionError:
        raise BadRow(number, "the JSON is nested too deeply.") from None


def _row(number: int, value: Any) -> Row:
    if not isinstance(value, dict):
        raise BadRow(number, 'each row must be an object, such as {"model": "…"}.')
    return Row(number, {column_key(key): cell for key, cell in value.items()})
