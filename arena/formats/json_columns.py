"""A block of JSON Lines as columns, through Arrow, if each line is one object of simple values."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from arena.formats.columnar import Mark, as_numpy, coded, is_valid, sample_places
from arena.formats.json_stream import DECODER
from arena.messages.json_spelling import Numeral
from arena.util.names import column_key
from ratings.arrays import Ints
from ratings.numbering import Coded

_MOST_NAMES = 200
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")
# Names that are looked for in the text, and the escapes that could hide one there.
_PLAIN_NAME = re.compile(r"\w[\w .-]*", re.ASCII)
_NEEDLESS_ESCAPE = re.compile(rb"\\u00(?:2[0dDeE]|3\d|[4-7])")


def json_columns(block: bytes, ends: Ints, keys: Collection[str]) -> dict[str, Coded] | None:
    import pyarrow.json

    starts = np.concatenate([[0], ends[:-1]])
    types = _types(block, starts, ends) if _has_only_objects(block, starts, ends) else None
    if not types:
        return None
    # Left to infer types, Arrow would take some texts for times, and make any number of columns.
    schema = pyarrow.schema(types.items())
    options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error")
    table = pyarrow.json.read_json(pyarrow.BufferReader(block), parse_options=options)
    floats = (table[name].combine_chunks() for name in types if types[name] == "double")
    # Arrow also reads Inf and -NaN, which are not JSON.
    if len(table) != len(ends) or not all(np.isfinite(as_numpy(a, float)).all() for a in floats):
        return None
    columns = {}
    for name in types:
        if column_key(name) in keys:
            column = _as_spelt(table[name].combine_chunks(), name, block)
            if column is None:
                return None
            columns[column_key(name)] = column
    return columns


def _has_only_objects(block: bytes, starts: Ints, ends: Ints) -> bool:
    """Whether each line is in braces. Arrow would let an object go on in the next line."""
    data = np.frombuffer(block, np.uint8)
    if not (data[starts] == ord("{")).all():
        return False
    has_return = data[ends - 2] == ord("\r")
    if b"\r" in block and block.count(b"\r") != has_return.sum():
        return False
    return bool((data[ends - 2 - has_return] == ord("}")).all())


def _types(block: bytes, starts: Ints, ends: Ints) -> dict[str, str] | None:
    """Return Arrow's type for each name, to judge by some of the lines."""
    found = defaultdict[str, set[str | None]](set)
    for place in sample_places(len(ends)):
        try:
            sample = DECODER.decode(block[starts[place] : ends[place]].decode())
        except (ValueError, RecursionError):
            return None
        for name, value in sample.items():
            if isinstance(value, list | dict) or '"' in name or len(found) > _MOST_NAMES:
                return None
            found[name].add(_type_of(value))
    if len(set(map(column_key, found))) < len(found):
        return None
    # Arrow refuses the block if any value has another type.
    return {
        name: next((one for one in ("double", "int64", "bool") if one in types), "string")
        for name, types in found.items()
    }


def _type_of(value: object) -> str | None:
    if isinstance(value, Numeral):
        return "int64" if _INTEGER.fullmatch(value) else "double"
    return "bool" if isinstance(value, bool) else None


def _as_spelt(array: Any, name: str, block: bytes) -> Coded | None:
    """Arrow keeps neither a number's spelling, nor whether a gap was null. The text has both."""
    is_float, is_integer = array.type == "double", array.type == "int64"
    if not (is_float or is_integer or array.null_count):
        return coded(array, _cells)
    if not _PLAIN_NAME.fullmatch(name) or _NEEDLESS_ESCAPE.search(block):
        return None
    before_value = b'"%b"[ \t]*:[ \t]*' % re.escape(name).encode()
    nulls = len(re.findall(before_value + b"null", block)) if array.null_count else 0
    if nulls not in (0, array.null_count):
        return None
    missing = None if nulls else Mark.ABSENT
    if is_float:
        numbers = Coded.of(re.findall(before_value + rb"([-\d][-+.\deE]*)", block))
        codes = np.full(len(array), len(numbers.values))
        codes[is_valid(array)] = numbers.codes
        values = [Numeral(number.decode()) for number in numbers.values]
        return Coded([*values, missing], codes).compacted()
    column = coded(array, _cells, missing)
    has_minus_zero = is_integer and "0" in column and re.search(before_value + b"-0", block)
    return None if has_minus_zero else column


def _cells(array: Any) -> list[Any]:
    values: list[Any] = array.to_pylist()
    return list(map(Numeral, values)) if array.type == "int64" else values
