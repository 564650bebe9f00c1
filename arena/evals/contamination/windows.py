"""Windows for a server whose tokenizer is unknown: measured in bytes, and cut between items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Half of what English takes, so that a window of code or of another script fits too.
BYTES_PER_TOKEN = 2


class TextWindow(NamedTuple):
    context: str  # which an earlier window has counted
    counted: str

    @property
    def text(self) -> str:
        return self.context + self.counted


def text_windows(items: Sequence[str], context_tokens: int) -> Iterator[TextWindow]:
    """They overlap by up to half, and their counted parts make up the whole text."""
    room = BYTES_PER_TOKEN * context_tokens
    pieces = [piece for item in items for piece in _pieces(item, room // 2)]
    sizes, done = [len(piece.encode()) for piece in pieces], 0
    while done < len(pieces):
        start, end, used = done, done, 0
        while start and used + sizes[start - 1] <= room // 2:
            start -= 1
            used += sizes[start]
        while end < len(pieces) and used + sizes[end] <= room:
            used += sizes[end]
            end += 1
        yield TextWindow("".join(pieces[start:done]), "".join(pieces[done:end]))
        done = end


def _pieces(item: str, room: int) -> Iterator[str]:
    """Only an item that fills over half a window is cut, and then before a space if it has one."""
    start = 0
    while start < len(item):
        piece = item[start : start + room].encode()[:room].decode(errors="ignore")
        if start + len(piece) < len(item) and (space := piece.rfind(" ")) > len(piece) / 2:
            piece = piece[:space]
        yield piece
        start += len(piece)
