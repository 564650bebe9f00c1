"""CSV and JSON Lines in blocks, each parsed by Arrow if that is sure to give the same cells.

Python's parser says what a text means. It takes any block that Arrow would refuse, or read in
another way, and `read_blocks` is the only place that chooses between the two.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, Protocol, TextIO

import numpy as np

from arena.formats.columnar import ARROW_ROWS, ARROW_SIZE, CellBatch, sample_places
from arena.formats.limits import MEGABYTE, RowLimits
from arena.formats.row import Row
from ratings.arrays import Ints
from ratings.numbering import Coded

# Python parses a file below this size in less time than Arrow takes to import.
ARROW_FROM = MEGABYTE
LEAST_BLOCK = 1 << 16
LONGEST_RECORD = MEGABYTE // 2
# So that a quotation left open above millions of short lines is given up soon.
LINE_WEIGHT = 32


class Parser(Protocol):
    """A record is the text of one row. `first` is the number of the first that is given."""

    def records(self, lines: Iterator[str], first: int) -> Iterator[Any]:
        """Split lines into records, without reading ahead."""

    def rows(self, records: Iterator[Any], first: int) -> Iterator[Row]: ...

    def ends(self, block: bytes) -> Ints:
        """Return where each whole record ends, if the block is regular."""

    def columns(self, block: bytes, ends: Ints, keys: Collection[str]) -> dict[str, Coded] | None:
        """Return what Arrow reads, or None if `rows` might read anything else."""


def read_blocks(file: TextIO, parser: Parser, keys: Collection[str]) -> Iterator[Row | CellBatch]:
    """Read a file from its start. Without `keys`, no columns are wanted, so all comes as rows."""
    file.seek(0)
    next_line = partial(file.readline, RowLimits().row + 1)
    if not keys:
        yield from parser.rows(parser.records(iter(next_line, ""), 1), 1)
        return
    text = _Unread(lambda: file.read(LEAST_BLOCK) + next_line())
    size, growth = LEAST_BLOCK, 8
    while block := text.peek(size):
        if batch := _by_arrow(parser, block, text.number, keys):
            text.skip(batch)
            size = min(size * growth, ARROW_SIZE, batch.size * ARROW_ROWS // len(batch))
            yield batch
        elif size > LEAST_BLOCK:
            # Close in on the odd row, so that it slows down only its neighbours.
            size, growth = size // 8, 2
        else:
            yield from parser.rows(text.records(parser, LEAST_BLOCK), text.number)


def line_ends(block: bytes) -> Ints:
    return np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1


def _by_arrow(parser: Parser, block: bytes, first: int, keys: Collection[str]) -> CellBatch | None:
    import pyarrow  # here, as few commands need it

    ends, limits = parser.ends(block)[:ARROW_ROWS], RowLimits()
    # A record this short can break no limit.
    longest = min(LONGEST_RECORD, limits.cell, limits.values, limits.row // (LINE_WEIGHT + 1))
    if not len(ends) or np.diff(ends, prepend=0).max() > longest:
        return None
    block = block[: ends[-1]]
    try:
        columns = parser.columns(block, ends, keys)
    except (pyarrow.ArrowInvalid, UnicodeError):
        return None
    if columns is None:
        return None

    def rows(places: Ints) -> list[Row]:
        starts = np.concatenate([[0], ends])
        parts = map(slice, starts[places].tolist(), ends[places].tolist())
        lines = b"".join(map(block.__getitem__, parts)).splitlines(keepends=True)
        found = list(parser.rows(parser.records(map(_decoded, lines), first), first))
        for row in found:
            row.number = first + int(places[row.number - first])
        return found

    numbers = np.arange(first, first + len(ends))
    return CellBatch(numbers, columns, rows, len(block), sample_places(len(ends)))


class _Unread:
    """The rest of a file, as UTF-8. It is held in pieces of whole lines."""

    def __init__(self, read: Callable[[], str]) -> None:
        self.number = 1  # of the next record
        self._read, self._pieces = read, deque[bytes]()

    def peek(self, size: int) -> bytes:
        """Return at least this much, unless the file ends."""
        place = 0
        while size > 0 and (place < len(self._pieces) or self._read_more()):
            size -= len(self._pieces[place])
            place += 1
        return b"".join(list(self._pieces)[:place])

    def skip(self, batch: CellBatch) -> None:
        self.number += len(batch)
        size = batch.size
        while size > 0:
            piece = self._pieces.popleft()
            if size < len(piece):
                self._pieces.appendleft(piece[size:])
            size -= len(piece)

    def records(self, parser: Parser, size: int) -> Iterator[Any]:
        """Give whole records, until they have used up this much."""
        unused = deque[bytes]()

        def lines() -> Iterator[str]:
            nonlocal size
            while unused or self._pieces or self._read_more():
                if not unused:
                    unused.extend(self._pieces.popleft().splitlines(keepends=True))
                size -= len(unused[0])
                yield _decoded(unused.popleft())

        for record in parser.records(lines(), self.number):
            self.number += 1
            yield record
            if size <= 0:
                break
        if unused:
            self._pieces.appendleft(b"".join(unused))

    def _read_more(self) -> bool:
        if text := self._read():
            self._pieces.append(text.encode(errors="surrogatepass"))
        return bool(text)


def _decoded(line: bytes) -> str:
    return line.decode(errors="surrogatepass")
