"""The finding that a model is pushed, before it is known by whom."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ratings.arrays import Flags, Floats
from ratings.integrity.chances import FALSE_FLAGS
from ratings.integrity.flags import in_words

SEARCHES = 4  # by activity, time, address and record, which share the false flags allowed


@dataclass(frozen=True)
class Excess:
    model: int
    voters: Flags  # the group that gave it too much
    chance: float
    tries: int  # groups that the search tried for each model
    words: str
    by_votes: bool = False  # whether the group was marked out by its votes

    @property
    def evidence(self) -> str:
        return f"{self.words}; the chance of that is {in_words(self.chance)}."


def standing_out(chances: Floats, tries: int, open_models: Flags) -> Iterator[int]:
    """The model with the least chance, if that is small even for so many tries (Bonferroni)."""
    overall = np.where(open_models, chances * len(chances) * tries * SEARCHES, 1)
    if overall.min() <= FALSE_FLAGS:
        yield int(overall.argmin())
