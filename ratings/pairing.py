"""Which two answers to show a voter next."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ratings.arrays import Floats, Ints

# An answer as a voter would recognise it: its prompt, and a hash of its text.
Wording = tuple[int, int]
QUICK_TRIES, QUICK_PROMPTS = 32, 4


class Entry(NamedTuple):
    answer: int
    model: int
    prompt: int
    text: int

    @property
    def wording(self) -> Wording:
        return self.prompt, self.text


@dataclass
class History:
    """What one voter has been through."""

    barred: set[Wording] = field(default_factory=set)
    met: set[frozenset[int]] = field(default_factory=set)  # pairs of answers
    prompts: set[int] = field(default_factory=set)

    def allows(self, one: Entry, other: Entry) -> bool:
        return (
            one.wording not in self.barred
            and other.wording not in self.barred
            and frozenset((one.answer, other.answer)) not in self.met
        )


@dataclass(frozen=True)
class ListedPairs:
    """Some pairs of answers, each as likely to be drawn as any other."""

    entries: Ints
    pairs: Ints  # a row of two places in `entries` for each

    def draw(self, history: History, rng: np.random.Generator) -> tuple[Entry, Entry] | None:
        for place in self._in_random_order(rng):
            one, other = map(Entry._make, self.entries[rng.permutation(self.pairs[place])].tolist())
            if history.allows(one, other):
                return one, other
        return None

    def _in_random_order(self, rng: np.random.Generator) -> Iterator[int]:
        """A few quick tries nearly always do, and spare shuffling them all."""
        if len(self.pairs):
            yield from rng.integers(len(self.pairs), size=QUICK_TRIES).tolist()
            yield from rng.permutation(len(self.pairs)).tolist()


class Pool:
    """The answers that may be shown, sorted by model and prompt for quick look-up."""

    def __init__(self, entries: Collection[Entry] | Ints) -> None:
        table = np.array(entries, dtype=np.int64).reshape(-1, len(Entry._fields))
        self._table = table[np.lexsort((table[:, 2], table[:, 1]))]
        models, model_index, sizes = np.unique(
            self._table[:, 1], return_inverse=True, return_counts=True
        )
        self._models = models
        self._starts = np.concatenate([[0], np.cumsum(sizes)])
        self._prompts: list[Ints] = np.split(self._table[:, 2].copy(), self._starts[1:-1])
        self._answered = [np.unique(one) for one in self._prompts]
        self._summed: tuple[Floats, Floats] | None = None
        prompts, prompt_index = np.unique(self._table[:, 2], return_inverse=True)
        answered = csr_array(
            (np.ones(len(table)), (model_index, prompt_index)), shape=(len(models), len(prompts))
        )
        self._left, self._right = np.nonzero(np.triu((answered @ answered.T).toarray(), 1))

    @property
    def has_pairs(self) -> bool:
        return bool(len(self._left))

    def among(self, pairs: Iterable[tuple[int, int]]) -> ListedPairs:
        """Those of these pairs of answers that are in the pool and by two models, once each."""
        place = {answer: row for row, answer in enumerate(self._table[:, 0].tolist())}
        known = {(place[min(one)], place[max(one)]) for one in pairs if set(one) <= place.keys()}
        rows = np.array(sorted(known), np.int64).reshape(-1, 2)
        models = self._table[rows, 1]
        return ListedPairs(self._table, rows[models[:, 0] != models[:, 1]])

    def weights(self, pair_votes: Mapping[tuple[int, int], int]) -> Floats:
        """A weight for each pair of models with a prompt in common: the fewer votes the pair
        has, and the fewer each of the two has, the higher."""
        return self.weights_from([(*pair, count) for pair, count in pair_votes.items()])

    def weights_from(self, counted: Sequence[Sequence[int]]) -> Floats:
        """The same, from rows of two models and their number of votes."""
        table, size = np.array(counted, np.int64).reshape(-1, 3), len(self._models)
        # Models that are not in the pool share one more place, at the end.
        named = table[:, :2]
        places = np.where(np.isin(named, self._models), np.searchsorted(self._models, named), size)
        pairs = np.zeros((size + 1, size + 1))
        np.add.at(pairs, (places.min(axis=1), places.max(axis=1)), table[:, 2])
        models = pairs.sum(axis=0) + pairs.sum(axis=1) - pairs.diagonal()
        need = 1 / np.sqrt(1 + models)
        left, right = self._left, self._right
        return np.asarray((need[left] + need[right]) / (1 + pairs[left, right]))

    def draw(
        self, weights: Floats, history: History, rng: np.random.Generator
    ) -> tuple[Entry, Entry] | None:
        """Two answers to one prompt, on random sides; None if the history allows none."""
        for pair in self._by_weight(weights, rng):
            left, right = self._left[pair], self._right[pair]
            for prompt in self._shared_prompts(left, right, history, rng):
                answers = self._samples(left, prompt, rng), self._samples(right, prompt, rng)
                for one, other in product(*answers):
                    if history.allows(one, other):
                        return (one, other) if rng.random() < 0.5 else (other, one)
        return None

    def _by_weight(self, weights: Floats, rng: np.random.Generator) -> Iterator[int]:
        """Every pair, each first in proportion to its weight. The first nearly always does."""
        if not len(weights):
            return
        if (summed := self._summed) is None or summed[0] is not weights:
            summed = self._summed = weights, np.cumsum(weights)
        yield int(summed[1].searchsorted(rng.random() * summed[1][-1]))
        yield from np.argsort(rng.exponential(size=len(weights)) / weights).tolist()

    def _shared_prompts(
        self, left: int, right: int, history: History, rng: np.random.Generator
    ) -> Iterator[int]:
        """All that both models answered, in random order, those new to the voter first."""
        few, many = sorted((self._answered[left], self._answered[right]), key=len)
        for _ in range(QUICK_PROMPTS):
            prompt = int(few[int(rng.random() * len(few))])
            if (
                prompt not in history.prompts
                and many[many.searchsorted(prompt) % len(many)] == prompt
            ):
                yield prompt
                break
        shared = rng.permutation(np.intersect1d(few, many, assume_unique=True)).tolist()
        yield from sorted(shared, key=history.prompts.__contains__)

    def _samples(self, place: int, prompt: int, rng: np.random.Generator) -> Iterable[Entry]:
        low, high = self._starts[place] + self._prompts[place].searchsorted([prompt, prompt + 1])
        rows = self._table[low:high].tolist()
        if len(rows) > 1:
            rng.shuffle(rows)
        return map(Entry._make, rows)
