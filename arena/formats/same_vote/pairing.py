"""Pairing the votes of two logs by some of their fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.formats.same_vote.meanings import Meanings, mixed, winners
from ratings.arrays import Flags, Ints

MILLISECOND, SECOND, MINUTE, DAY = 1000, 10**6, 60 * 10**6, 86_400 * 10**6
# A run of votes in the same order is no accident once it changes this often from row to row.
CONVINCING_CHANGES = 20
_SEARCHED_RUN = 30


class Pairs(NamedTuple):
    """Places among the new votes, and the place of each one's partner among the old."""

    new: Ints = np.empty(0, np.int64)
    old: Ints = np.empty(0, np.int64)

    def plus(self, other: "Pairs") -> "Pairs":
        return Pairs(np.append(self.new, other.new), np.append(self.old, other.old))

    def among(self, new: Ints, old: Ints) -> "Pairs":
        """Return the places in two whole logs, of which only these rows were paired."""
        return Pairs(new[self.new], old[self.old])


@dataclass(frozen=True)
class Fields:
    """What is compared of two votes, beside their models."""

    names: Sequence[str] = ()
    time_unit: int = 0  # in microseconds; with 0, times are not compared
    time_offset: int = 0  # is added before a time is cut to the unit

    def keys(self, votes: Meanings) -> Ints:
        columns = [votes[name] for name in ("models", *self.names)]
        if self.time_unit:
            columns.append((votes["time"] + self.time_offset) // self.time_unit)
        return mixed(*columns)

    def keys_with_winner(self, votes: Meanings) -> Ints:
        return mixed(self.keys(votes), winners(votes))


def equal_votes(new: Meanings, old: Meanings, fields: Fields) -> Pairs:
    return _nth_with_nth(fields.keys_with_winner(new), fields.keys_with_winner(old))


def with_any_winner(new: Meanings, old: Meanings, fields: Fields, equal: Pairs) -> Pairs:
    """Add the votes that differ in their winner alone to those that are equal."""
    new_left, old_left = unpaired(len(new), equal.new), unpaired(len(old), equal.old)
    others = _nth_with_nth(fields.keys(new)[new_left], fields.keys(old)[old_left])
    return equal.plus(others.among(new_left, old_left))


def alike_votes(new: Meanings, old: Meanings, fields: Fields) -> Pairs:
    return with_any_winner(new, old, fields, equal_votes(new, old, fields))


def unpaired(count: int, paired: Ints) -> Ints:
    return np.delete(np.arange(count), paired)


def at_rows(votes: Meanings, rows: Ints) -> Meanings:
    """Return the votes at these rising places, without a copy if that is all of them."""
    return votes if len(rows) == len(votes) else votes[rows]


def _nth_with_nth(new: Ints, old: Ints) -> Pairs:
    """Pair the nth copy of each key with its nth copy on the other side."""
    new_order, old_order = np.argsort(new, kind="stable"), np.argsort(old, kind="stable")
    new, old = new[new_order], old[old_order]
    nth = np.arange(len(new)) - np.searchsorted(new, new)
    places = np.searchsorted(old, new) + nth
    is_found = places < np.searchsorted(old, new, "right")
    return Pairs(new_order[is_found], old_order[places[is_found]])


def whole_files(new: Ints, old: Ints, starts: Flags) -> Pairs:
    """Find a log that is the old one again, grown or cut short, by the votes' keys.

    Args:
        starts: Whether each old vote is the first that one file added.
    """
    bounds = np.append(np.flatnonzero(starts), len(old))
    for start in bounds[:-1].tolist():
        # The old log may go on where the new one ends, if another file was added to it there.
        end = min(start + len(new), len(old))
        is_whole = end in bounds and (start == 0 or end - start == len(new))
        is_most_of_it = start == 0 and 2 * len(new) >= len(old)
        if (is_whole or is_most_of_it) and np.array_equal(new[: end - start], old[start:end]):
            return Pairs(np.arange(end - start), np.arange(start, end))
    return Pairs()


def convincing_run(new: Ints, old: Ints) -> Pairs:
    """Find where one log starts within the other, and then agrees with it until either ends."""
    for new_start, old_start in ((0, _start_in(old, new)), (_start_in(new, old), 0)):
        length = min(len(new) - new_start, len(old) - old_start)
        run = new[new_start : new_start + length]
        if is_varied(run) and np.array_equal(run, old[old_start : old_start + length]):
            return Pairs(new_start + np.arange(length), old_start + np.arange(length))
    return Pairs()


def is_varied(run: Ints) -> bool:
    return bool(np.count_nonzero(run[1:] != run[:-1]) >= CONVINCING_CHANGES)


def _start_in(whole: Ints, part: Ints) -> int:
    """Return where the first votes of `part` are in `whole`, or else the end of that."""
    place = whole.tobytes().find(part[:_SEARCHED_RUN].tobytes())
    return len(whole) if place < 0 else place // whole.itemsize
