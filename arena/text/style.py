"""Measures of how an answer looks, apart from what it says."""

import re

STYLE_FEATURES = ("length", "headers", "lists", "bold")
_CODE = re.compile(r"```.*?```", re.DOTALL)
_MARKUP = (
    re.compile(r"^ {0,3}#{1,6}\s", re.MULTILINE),
    re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]", re.MULTILINE),
    re.compile(r"\*\*[^*\n]+\*\*|__[^_\n]+__"),
)


def measure_style(text: str) -> list[int]:
    """Characters, then the headers, list items and bold spans outside code."""
    prose = _CODE.sub("", text)
    return [len(text), *(len(pattern.findall(prose)) for pattern in _MARKUP)]
