"""JSON respelt as text, since parsing it would round numbers and drop repeated keys."""

import json
import re
from collections.abc import Iterator

STRING = r'"(?>(?:[^"\\]++|\\.)*)"'
_STRINGS = re.compile(f"({STRING})")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NO_SPACE = str.maketrans("", "", " \t\r\n")
# It only checks. Objects are not kept, and Python would refuse to convert a very long number.
_DECODER = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len)
# Lists are built all the same, and half a million keep the garbage collector busy for a second.
MOST_LISTS = 50_000


def is_json(text: str) -> bool:
    """Tell whether the text is a JSON object, list or string that is not too costly to read."""
    if not text.lstrip().startswith(("{", "[", '"')) or text.count("[") > MOST_LISTS:
        return False
    try:
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def respelt(text: str) -> str:
    """Return valid JSON on one line, with the same spacing and escapes whoever wrote it."""
    pieces = _STRINGS.split(text)
    # JSON has no NUL outside its strings, so all that lies between them can be spaced at once.
    between = "\0".join(pieces[0::2]).translate(_NO_SPACE)
    pieces[0::2] = between.replace(",", ", ").replace(":", ": ").split("\0")
    pieces[1::2] = [_respelt_string(one) if "\\" in one else one for one in pieces[1::2]]
    return "".join(pieces)


def _respelt_string(string: str) -> str:
    written = json.encoder.encode_basestring(_DECODER.decode(string))
    # Half of a surrogate pair cannot be encoded, so it stays an escape.
    return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", written)


def fields_of(text: str) -> Iterator[tuple[str, str]]:
    """Yield each key of a `respelt` object, without its quotes, and its value as JSON."""
    start = len("{")
    while text.startswith("{") and text.startswith('"', start):
        _, key_end = _DECODER.raw_decode(text, start)
        value_start = key_end + len(": ")
        try:
            _, value_end = _DECODER.raw_decode(text, value_start)
        except RecursionError:  # the stack is deeper here than it was in `is_json`
            return
        yield text[start + 1 : key_end - 1], text[value_start:value_end]
        start = value_end + len(", ")
