"""How many options a multiple-choice prompt offers."""

import re

_LABEL = r"(?P<open>\(?)(?P<letter>[A-Za-z])(?P<close>[.)])(?=\s|\Z)"
_AT_LINE_START = re.compile(rf"^[ \t]*+{_LABEL}", re.MULTILINE)
# "Both (A) and (B)" is the text of an option, not the start of another list.
_INLINE = re.compile(rf"(?<![^\s,;:]){_LABEL}(?! (?:and|or|&) \(?[A-Za-z][.)])")


def option_count(prompt: str) -> int | None:
    """The length of the last list lettered from A: that of the question after any examples."""
    return _last_list(_AT_LINE_START, prompt) or _last_list(_INLINE, prompt)


def _last_list(labels: re.Pattern[str], prompt: str) -> int | None:
    count = None
    lengths: dict[tuple[str, str, bool], int] = {}  # of the list under way, in each style
    for label in labels.finditer(prompt):
        style = (label["open"], label["close"], label["letter"].isupper())
        place = ord(label["letter"].upper()) - ord("A")
        if place in (0, lengths.get(style)):
            lengths[style] = place + 1
            count = place + 1 if place else count
    return count
