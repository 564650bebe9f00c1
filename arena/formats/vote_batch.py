"""Many votes of one file, as columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter

import numpy as np

from arena.formats.records import Record, VoteRecord
from arena.formats.row import Row
from ratings.arrays import Ints
from ratings.numbering import Coded

FIELDS = tuple(one.name for one in fields(VoteRecord))


@dataclass(eq=False)
class VoteBatch:
    """Votes in file order. `batch[name]` is the column for any field of `VoteRecord`.

    A column is made when it is first asked for. That may take a step for each distinct cell,
    where `rows` and `records` take one for each vote.
    """

    numbers: Ints  # of each vote's row
    column: Callable[[str], Coded]
    rows_at: Callable[[Ints], list[Row]]  # the rows of the votes at these places
    size: int = 0  # of the rows, roughly, in characters
    progress: float = 0  # the share of the file that has been read
    _records: list[VoteRecord] | None = None
    _columns: dict[str, Coded] = field(default_factory=dict)

    @staticmethod
    def of(read: Sequence[tuple[Row, Sequence[Record]]]) -> "VoteBatch":
        """Gather the votes of rows that were read one at a time."""
        pairs = [(row, one) for row, found in read for one in found if isinstance(one, VoteRecord)]
        votes = [vote for _, vote in pairs]
        return VoteBatch(
            np.array([vote.row for vote in votes], np.int64),
            lambda name: Coded.of(list(map(attrgetter(name), votes))),
            lambda places: [pairs[place][0] for place in places.tolist()],
            sum(row.size for row, _ in read),
            read[-1][0].reading.progress() if read else 0,
            votes,
        )

    @staticmethod
    def joined(batches: Sequence["VoteBatch"]) -> "VoteBatch":
        def rows_at(places: Ints) -> list[Row]:
            found, start = dict[int, Row](), 0
            for batch in batches:
                own = places[(start <= places) & (places < start + len(batch))]
                found.update(zip(own.tolist(), batch.rows_at(own - start), strict=True))
                start += len(batch)
            return [found[place] for place in places.tolist()]

        return VoteBatch(
            np.concatenate([batch.numbers for batch in batches]),
            lambda name: Coded.joined([batch[name] for batch in batches]),
            rows_at,
            sum(batch.size for batch in batches),
            max(batch.progress for batch in batches),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, name: str) -> Coded:
        if name not in self._columns:
            self._columns[name] = self.column(name)
        return self._columns[name]

    def take(self, places: Ints) -> "VoteBatch":
        """Return the votes at these places."""
        return VoteBatch(
            self.numbers[places],
            lambda name: self[name].take(places),
            lambda inner: self.rows_at(places[inner]),
            self.size * len(places) // max(len(self), 1),
            self.progress,
            self._records and [self._records[place] for place in places.tolist()],
        )

    def rows(self) -> list[Row]:
        """Return each vote's row, which may have to be parsed again."""
        return self.rows_at(np.arange(len(self)))

    def records(self) -> list[VoteRecord]:
        if self._records is None:
            self._records = list(map(VoteRecord, *(self[name] for name in FIELDS)))
        return self._records
