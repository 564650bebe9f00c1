"""Fingerprints of texts and rows. They are stored, so must never change."""

import hashlib
import json
from json.encoder import encode_basestring_ascii

_ENCODER = json.JSONEncoder(sort_keys=True)


def text_digest(value: object) -> str:
    """A short, stable fingerprint of anything that JSON can hold."""
    return _digest(_ENCODER.encode(value))


def words_digest(text: str) -> str:
    """What `text_digest` gives for the list of a text's words, but sooner."""
    spaced = " ".join(text.split())
    listed = encode_basestring_ascii(spaced).replace(" ", '", "') if spaced else ""
    return _digest(f"[{listed}]")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
