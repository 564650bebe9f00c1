"""Rendering Markdown as it arrives, without rendering the finished blocks again."""

import re

from arena.text.markdown import render_once

# A line at the margin, after a blank one, that is not a list's next item.
_BLOCK_START = re.compile(r"\n\n(?=[^\s*+\d-]|\*\*)")
_PAIRS = (("\\[", "\\]"), ("\\begin{", "\\end{"))
_TOGGLES = ("```", "~~~", "$$")


class GrowingText:
    """A rough view while the text grows. The whole of it is rendered afresh at the end."""

    def __init__(self) -> None:
        self._settled = 0

    def render(self, text: str) -> tuple[str, str]:
        """The HTML of the blocks finished since the last call, and of the one still open."""
        rest = text[self._settled :]
        starts = reversed([found.end() for found in _BLOCK_START.finditer(rest)])
        end = next((place for place in starts if _is_closed(rest[:place])), 0)
        self._settled += end
        return render_once(rest[:end]) if end else "", render_once(rest[end:])


def _is_closed(text: str) -> bool:
    is_paired = all(text.count(start) <= text.count(end) for start, end in _PAIRS)
    return is_paired and not any(text.count(mark) % 2 for mark in _TOGGLES)
