"""Measures of how an answer looks, apart from what it says."""

import re
from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from ratings.features import contrasts
from ratings.votes import Votes

STYLE_FEATURES = ("length", "headers", "lists", "bold")
BLANK_STYLE = (0,) * len(STYLE_FEATURES)
_CODE = re.compile(r"```.*?```", re.DOTALL)
# A line break is found much sooner than the start of a line.
_HEADER = re.compile(r"\n {0,3}#{1,6}(?=\s)")
_LIST_ITEM = re.compile(r"\n[ \t]*(?:[-*+]|\d+[.)])[ \t]")
# Likewise, one opening is found much sooner than either of two.
_STARRED = re.compile(r"\*\*[^*\n]+\*\*")
_BOLD = re.compile(rf"{_STARRED.pattern}|__[^_\n]+__")


def measure_style(text: str) -> list[int]:
    """Characters, then the headers, list items and bold spans outside code."""
    prose = "\n" + _CODE.sub("", text)
    markup = _HEADER, _LIST_ITEM, _BOLD if "_" in prose else _STARRED
    return [len(text), *(len(pattern.findall(prose)) for pattern in markup)]


def style_of_texts(final_texts: Sequence[str]) -> tuple[int, ...]:
    """Measure an answer by its final text in each turn."""
    return tuple(measure_style("\n".join(final_texts)))


def hold_style_equal(votes: Votes, side_a: ArrayLike, side_b: ArrayLike) -> tuple[Votes, list[str]]:
    """The votes with a feature for each measure that varies, and those measures' names."""
    if not len(votes):
        return votes, []
    features, kept = contrasts(side_a, side_b)
    names = [name for name, varies in zip(STYLE_FEATURES, kept, strict=True) if varies]
    return replace(votes, features=features), names
