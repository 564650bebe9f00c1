"""Telling quickly which of the well-known names a text could hold. A load asks this often."""

import re
from itertools import groupby
from string import ascii_letters

from arena.text.makers import KNOWN_NAMES, Name

_LETTERS_AND_SPACES = bytes(
    ord(char.lower() if char in ascii_letters else " ") for char in map(chr, range(256))
)


def _letters(text: str) -> bytes:
    """Return the text in lower case, with a space for anything but the letters a to z."""
    # A pattern that ignores case takes these two for an i.
    dotted = text.replace("İ", "i").replace("ı", "i")
    return dotted.encode("ascii", "replace").translate(_LETTERS_AND_SPACES)


def _shortest_of(spellings: list[bytes]) -> bytes:
    """Return a pattern for sorted spellings. Grouped by first letter, it is thrice as quick."""
    groups = groupby(spellings, lambda spelling: spelling[:1])
    return b"|".join(
        b"%b(?:%b)" % (first, b"|".join(spelling[1:] for spelling in group))
        for first, group in groups
    )


_IN_OTHER_SCRIPTS = [name for name in KNOWN_NAMES if not name.text.isascii()]
_SPELLINGS = {name: _letters(name.text) for name in KNOWN_NAMES if name.text.isascii()}
_STARTING_WITH = {
    start: [name for name, spelling in _SPELLINGS.items() if spelling.startswith(start)]
    for start in _SPELLINGS.values()
}
_AT_START_OF_WORD = re.compile(b" (?=(%b))" % _shortest_of(sorted(_STARTING_WITH)))


def possible_names(text: str) -> list[Name]:
    """Return every known name that starts a word of the text in any case, and perhaps others."""
    starts = set(_AT_START_OF_WORD.findall(b" " + _letters(text)))
    in_latin = [name for start in starts for name in _STARTING_WITH[start]]
    return in_latin if text.isascii() else in_latin + _IN_OTHER_SCRIPTS
