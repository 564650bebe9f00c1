"""Finding the votes that are on one pair of answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ratings.arrays import Flags, Floats, Ints
from ratings.numbering import UNKNOWN
from ratings.outcomes import Outcome
from ratings.votes import OUTCOMES, Votes

A, B, TIE = (OUTCOMES.index(one) for one in (Outcome.A, Outcome.B, Outcome.TIE))
# The prompt and two models; then their two answers, or None unless both are known.
_Key = tuple[tuple[int, str, str], tuple[int, int] | None]


@dataclass(frozen=True)
class Placed:
    """Votes, with the ids of what each was on. An id that is not known is 0."""

    votes: Votes
    ids: Ints
    prompt: Ints
    answers: Ints  # a column for each side

    def __len__(self) -> int:
        return len(self.votes)

    @property
    def lean(self) -> Ints:
        """1 if side A won, -1 if side B did, and 0 for a tie."""
        return np.select([self.votes.outcome == A, self.votes.outcome == B], [1, -1])

    @property
    def clusters(self) -> Ints:
        """What is resampled together. A vote with no prompt is on its own."""
        return self._or_own("prompt")

    @property
    def voters(self) -> Ints:
        return self._or_own("voter")

    def _or_own(self, grouping: str) -> Ints:
        known = self.votes.clusters.get(grouping, np.full(len(self), UNKNOWN))
        return np.where(known == UNKNOWN, len(self) + np.arange(len(self)), known)

    @property
    def names(self) -> tuple[list[str], list[str]]:
        models, a, b = self.votes.models, self.votes.a.tolist(), self.votes.b.tolist()
        return [models[one] for one in a], [models[one] for one in b]

    def subset(self, rows: Flags | Ints) -> "Placed":
        return Placed(
            self.votes.subset(rows), self.ids[rows], self.prompt[rows], self.answers[rows]
        )

    def turned(self, turns: Flags) -> "Placed":
        """With the sides of the flagged votes exchanged."""
        old = self.votes
        votes = replace(
            old,
            a=np.where(turns, old.b, old.a),
            b=np.where(turns, old.a, old.b),
            outcome=np.where(turns & (self.lean != 0), A + B - old.outcome, old.outcome),
            given_share=np.where(turns, 1 - old.share, old.share),
        )
        answers = np.where(turns[:, None], self.answers[:, ::-1], self.answers)
        return replace(self, votes=votes.subset(slice(None)), answers=answers)


def tally(lean: Ints, item: Ints, items: int) -> Floats:
    """For each item, how many votes went to side A, to side B and to neither."""
    column = np.array([1, 2, 0])[lean + 1]
    return np.bincount(3 * item + column, minlength=3 * items).reshape(-1, 3).astype(np.float64)


def outcomes_of(lean: Ints) -> Ints:
    return np.array([B, TIE, A])[lean + 1]


def pair_numbers(placed: Placed) -> Ints:
    """Counted from 0 as they appear. A vote with no prompt is on a pair of its own."""
    seen: dict[_Key | int, int] = {}
    keys = (key if key[0][0] else place for place, key in enumerate(_keys(placed)))
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int64)


def one_per_pair(placed: Placed) -> Placed:
    """Each pair's votes as one, with the first's sides and their mean share and weight. A side
    wins if it won more than half of them: of two orders, both."""
    pair = pair_numbers(placed)
    _, first, size = np.unique(pair, return_index=True, return_counts=True)
    if len(first) == len(placed):
        return placed
    aligned = placed.turned(placed.votes.a != placed.votes.a[first][pair])
    merged, weight = placed.subset(first), np.bincount(pair, placed.votes.weight)
    won, lost = (2 * np.bincount(pair, aligned.lean == side) > size for side in (1, -1))
    votes = replace(
        merged.votes,
        outcome=outcomes_of(won.astype(np.int64) - lost),
        given_share=np.bincount(pair, aligned.votes.share * placed.votes.weight) / weight,
        given_weight=None if placed.votes.given_weight is None else weight / size,
    )
    return replace(merged, votes=votes)


def match(judge: Placed, others: Placed) -> tuple[Placed, Ints]:
    """Those of the others' votes that are on one of the judge's pairs, turned to have the judge's
    sides, and each one's position among the judge's. Where either does not know both answers, the
    prompt and the models are enough."""
    exact: dict[_Key, int] = {}
    loose: dict[tuple[int, str, str], int] = {}
    for place, key in enumerate(_keys(judge)):
        if key[0][0]:
            exact.setdefault(key, place)
            loose.setdefault(key[0], place)

    def find(key: _Key) -> int:
        slot, answers = key
        unsure = UNKNOWN if answers else loose.get(slot, UNKNOWN)
        return exact.get(key, exact.get((slot, None), unsure))

    item = np.array([find(key) for key in _keys(others)], np.int64)
    found, item = others.subset(item != UNKNOWN), item[item != UNKNOWN]
    firsts = judge.names[0]
    turns = [name != firsts[at] for name, at in zip(found.names[0], item.tolist(), strict=True)]
    return found.turned(np.array(turns, bool)), item


def _keys(placed: Placed) -> Iterator[_Key]:
    columns = placed.prompt.tolist(), *placed.names, *placed.answers.T.tolist()
    for prompt, a, b, of_a, of_b in zip(*columns, strict=True):
        if a > b:
            a, b, of_a, of_b = b, a, of_b, of_a
        yield (prompt, a, b), (of_a, of_b) if of_a and of_b else None
