"""Votes arranged by voter, and by voter and model."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ratings.arrays import Flags, Floats, Ints
from ratings.integrity.chances import ratio
from ratings.numbering import UNKNOWN
from ratings.votes import SHARES, Votes

SLOTS = 32
# One voter counts for at most this many of a model's votes: more would only measure their taste.
VOICE = 40


def sums(groups: Ints, values: NDArray[Any] | None, size: int) -> Floats:
    return np.bincount(groups.ravel(), None if values is None else values.ravel(), size).astype(
        np.float64, copy=False
    )


class Ballots:
    """A vote counts as one choice, whatever its weight or share. It has two seats, A's and B's,
    which are the rows of the arrays that have two. A record is one voter's seats for one model.

    Votes with no voter go to one extra voter, the last, who is never flagged.
    """

    def __init__(self, votes: Votes, time: Floats | None, address: Ints | None) -> None:
        self.votes, self._time, self._address = votes, time, address
        self.models, self.voters = len(votes.models), len(votes.cluster_names["voter"]) + 1
        self.voter: Ints = votes.clusters["voter"].astype(np.intp) % self.voters
        self.is_named: Flags = np.arange(self.voters) < self.voters - 1
        self.cast = self.per_voter(None)
        self.share: Floats = SHARES[votes.outcome]
        self.is_tie: Flags = self.share == 0.5
        self.model: Ints = np.stack([votes.a, votes.b]).astype(np.intp)

        keys, record = np.unique((self.voter * self.models + self.model).ravel(), False, True)
        self.record: Ints = record.reshape(2, -1)
        self.record_voter, self.record_model = np.divmod(keys, self.models)
        self.battles = sums(self.record, None, len(keys))
        self.wins = self.per_record(self.share == 1, self.share == 0)
        self.losses = self.per_record(self.share == 0, self.share == 1)

    def per_voter(self, values: NDArray[Any] | None) -> Floats:
        return sums(self.voter, values, self.voters)

    def per_record(self, for_a: NDArray[Any], for_b: NDArray[Any]) -> Floats:
        size = len(self.battles)
        return sums(self.record[0], for_a, size) + sums(self.record[1], for_b, size)

    def over_records(self, values: NDArray[Any] | None) -> Floats:
        """Each voter's sum."""
        return sums(self.record_voter, values, self.voters)

    @cached_property
    def seat_voice(self) -> Floats:
        return 1 / (1 + (self.battles[self.record] - 1) / VOICE)

    @cached_property
    def voice(self) -> Floats:
        """Each vote's weight in a fit. A model that everyone meets often, such as a baseline,
        has a higher cap, or it would silence the votes on all the others."""
        exposure = sums(self.record_model, self.battles / self.cast[self.record_voter], self.models)
        cap = VOICE * np.maximum(exposure / exposure.mean(), 1)
        crowding = (self.battles - 1) / cap[self.record_model]
        return np.asarray(1 / (1 + crowding[self.record].max(axis=0)))

    @cached_property
    def slot(self) -> Ints:
        """Stretches of time with equally many votes. The order of votes settles what time cannot,
        and a vote with no time follows the one before it."""
        size = len(self.voter)
        order = np.arange(size)
        if self._time is not None:
            last_known = np.maximum.accumulate(np.where(np.isnan(self._time), 0, order))
            order = np.argsort(np.nan_to_num(self._time[last_known]), kind="stable")
        slot = np.empty(size, np.intp)
        slot[order] = np.arange(size) * SLOTS // size
        return slot

    @cached_property
    def usual_battles(self) -> Floats:
        """How long each record would be if its voter met the model as often as others do."""
        exposure = sums(self.model, self.seat_voice, self.models)
        return np.asarray(
            2 * (exposure / exposure.sum())[self.record_model] * self.cast[self.record_voter]
        )

    @cached_property
    def home(self) -> Ints:
        """An address of each voter's, the one most voters share; UNKNOWN if they have none."""
        home = np.full(self.voters, UNKNOWN)
        if self._address is None or not (known := self._address != UNKNOWN).any():
            return home
        address = np.unique(self._address[known], return_inverse=True)[1]
        address, voter = np.divmod(
            np.unique(address * self.voters + self.voter[known]), self.voters
        )
        places = len(address)
        np.maximum.at(home, voter, np.bincount(address)[address] * places + address)
        return np.where((home == UNKNOWN) | ~self.is_named, UNKNOWN, home % places)

    @cached_property
    def prompt(self) -> Ints:
        """A vote with no prompt has one of its own."""
        prompt = self.votes.clusters.get("prompt", np.full(len(self.voter), UNKNOWN))
        return np.where(prompt == UNKNOWN, prompt.max() + 1 + np.arange(len(prompt)), prompt)

    @cached_property
    def same_prompt(self) -> Floats:
        """The chance that two of a voter's votes are on one prompt."""
        keys, repeats = np.unique(self.prompt * self.voters + self.voter, return_counts=True)
        pairs = sums(keys % self.voters, repeats * (repeats - 1), self.voters)
        return ratio(pairs, self.cast * (self.cast - 1))
