"""Fingerprints of texts and rows. They are stored, so must never change."""

import hashlib
import json
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from typing import Any

_ENCODER = json.JSONEncoder(sort_keys=True)


def text_digest(value: object) -> str:
    """A short, stable fingerprint of anything that JSON can hold."""
    return _digest(_ENCODER.encode(value))


def cells_digest(cells: dict[str, Any]) -> str:
    """What `text_digest` gives, but sooner, if every cell is text."""
    keys, template = _json_template(tuple(cells))
    try:
        return _digest(template % tuple(map(encode_basestring_ascii, map(cells.__getitem__, keys))))
    except TypeError:
        return text_digest(cells)


def words_digest(text: str) -> str:
    """What `text_digest` gives for the list of a text's words, but sooner."""
    spaced = " ".join(text.split())
    listed = encode_basestring_ascii(spaced).replace(" ", '", "') if spaced else ""
    return _digest(f"[{listed}]")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


@lru_cache(maxsize=64)
def _json_template(keys: tuple[str, ...]) -> tuple[list[str], str]:
    pairs = (f"{json.dumps(key).replace('%', '%%')}: %s" for key in sorted(keys))
    return sorted(keys), f"{{{', '.join(pairs)}}}"
