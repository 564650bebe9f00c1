"""Groups of voters who together give a model more than other voters do.

A group is marked out by something other than its votes, such as being new or sharing an address,
and compared with the rest. That shows that a model is pushed, but not yet by whom.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import expit

from ratings.arrays import Flags, Floats, Ints
from ratings.integrity.ballots import SLOTS, Ballots, sums
from ratings.integrity.chances import chance_of, log_odds, ratio
from ratings.integrity.excess import Excess, standing_out
from ratings.integrity.reference import Reference
from ratings.numbering import UNKNOWN

# A band holds the voters with up to so many votes; the last, all with more.
BANDS = [1, 2, 5, 15, 40, 120]
COHORTS = [(0, 2), (0, 3), (1, 4), (3, 5), (4, 6)]  # ranges of bands
WINDOWS = np.array(
    [(one, one + size) for size in (2, 4, 8) for one in range(0, SLOTS - size + 1, size // 2)]
)  # ranges of slots
# Standard deviations in logits, of what a whole group may honestly differ by.
COHORT_TASTE, ADDRESS_TASTE = 0.08, 0.25
# The same, of how a model's form may change for a while, and for good.
PASSING_FORM, LASTING_FORM = 0.2, 0.6
MIN_CONTROL = 20  # battles
MIN_SHARING, MAX_ADDRESSES = 5, 500


def band_of(ballots: Ballots) -> Ints:
    return np.where(ballots.is_named, np.searchsorted(BANDS, ballots.cast), len(BANDS))


def lopsided_cohorts(reference: Reference, present: Floats, open_models: Flags) -> list[Excess]:
    """Voters count in a group by `present`, and in a comparison by the reference's trust."""
    search = _Search(reference, present, open_models)
    return [*search.by_activity(), *search.by_time(), *search.by_address()]


class _Search:
    """A table's first axis holds the battles, the points won and the points expected. Heavy
    voters' battles are discounted, so that each counts as an independent one would."""

    def __init__(self, reference: Reference, present: Floats, open_models: Flags) -> None:
        self.reference, self.present, self.open_models = reference, present, open_models
        self.ballots = ballots = reference.ballots
        self.band = band_of(ballots)
        share, expected = ballots.share, reference.share
        self.seats = ballots.seat_voice * np.stack(
            [np.ones((2, len(share))), [share, 1 - share], [expected, 1 - expected]]
        )
        # Ties make a battle less noisy than a coin.
        self.seats /= max(
            np.mean((share - expected) ** 2) / np.mean(expected * (1 - expected)), 0.5
        )
        shape = ballots.models, len(BANDS) + 1, SLOTS
        cell = (ballots.model * shape[1] + self.band[ballots.voter]) * SLOTS + ballots.slot
        self.group, self.control = (
            self._table(cell, weight, np.prod(shape).item()).reshape(3, *shape)
            for weight in (present, reference.trust)
        )
        self.rivals = ballots.models / (ballots.models - 1)

    def by_activity(self) -> Iterator[Excess]:
        """Against other voters at the same time, as a model can honestly improve. Slots
        are weighted as by Mantel and Haenszel."""
        for low, high in COHORTS:
            group = self.group[:, :, low:high].sum(2)
            control = self.control[:, :, high:].sum(2) + self.control[:, :, :low].sum(2)
            matched = ratio(control[0], group[0] + control[0])
            group, control = group * matched, control * (1 - matched)
            # Both sides now hold n1·n0/(n1+n0) battles, which is what their difference is worth.
            battles, won, expected = group.sum(2)
            voters = (self.band >= low) & (self.band < high)
            usual = ratio(expected + (control[1] - control[2]).sum(1), battles)
            keener = self._keenness(self.present * voters)
            keener -= self._keenness(self.reference.trust * ~voters)
            by_keenness = np.maximum(keener * (ratio(expected, battles) - 0.5), 0)
            usual = np.clip(usual + by_keenness, 0.01, 0.99)
            variance = np.full(len(usual), COHORT_TASTE**2 * self.rivals)
            chances = chance_of(won, battles, usual, variance)
            for model in standing_out(chances, len(COHORTS), self.open_models):
                words = (
                    f"Voters with {_sizes(low, high)} votes each "
                    f"{self._gave(model, voters, usual[model])} from other voters at the same time"
                )
                yield Excess(model, voters, chances[model], len(COHORTS), words)

    def by_time(self) -> Iterator[Excess]:
        """Against other times, for when few others vote meanwhile."""
        (starts, stops), tries = WINDOWS.T, len(COHORTS) * len(WINDOWS)
        slots = np.arange(SLOTS)[:, None]
        within = (starts <= slots) & (slots < stops)
        for low, high in COHORTS:
            # A burst spills over its window, so the cohort's votes beside it are no comparison.
            alike = self.control[:, :, low:high].sum(2)
            others = self.control.sum(2) - alike
            before = others @ (slots < starts) + alike @ (slots < starts - 1)
            after = others @ (slots >= stops) + alike @ (slots > stops)
            group = self.group[:, :, low:high].sum(2) @ within
            meanwhile = self.control[:, :, high:].sum(2) @ within
            usual, variance = _without_burst(group, before, meanwhile, after)
            chances = chance_of(*(one.ravel() for one in (group[1], group[0], usual, variance)))
            chances = chances.reshape(usual.shape)
            for model in standing_out(chances.min(1), tries, self.open_models):
                window = chances[model].argmin()
                rows = within[self.ballots.slot, window]
                voters = (self.band >= low) & (self.band < high)
                voters &= self.ballots.per_voter(rows) > 0
                words = (
                    f"In one stretch of time, voters with {_sizes(low, high)} votes each "
                    f"{self._gave(model, voters, usual[model, window], rows)} from other votes"
                )
                yield Excess(model, voters, chances[model, window], tries, words)

    def by_address(self) -> Iterator[Excess]:
        """Each address that many share, and all of those together, against everyone else."""
        ballots, home = self.ballots, self.ballots.home
        sharing = np.bincount(home + 1)
        sharing[UNKNOWN + 1] = 0
        crowded = np.argsort(-sharing, kind="stable")[:MAX_ADDRESSES]
        crowded = crowded[sharing[crowded] >= MIN_SHARING]
        if not len(crowded):
            return
        place = np.full(len(sharing), len(crowded))
        place[crowded] = np.arange(len(crowded))
        place, size = place[home + 1], (len(crowded) + 1) * ballots.models
        cell = place[ballots.voter] * ballots.models + ballots.model
        groups, controls = (
            self._table(cell, weight, size).reshape(3, -1, ballots.models)
            for weight in (self.present, self.reference.trust)
        )
        everyone = controls.sum(1)
        tries = len(crowded) + 1
        for start, stop in [*pairwise(range(tries)), (0, len(crowded))]:
            group = groups[:, start:stop].sum(1)
            usual, doubt = _compared(group, everyone - controls[:, start:stop].sum(1))
            chances = chance_of(group[1], group[0], usual, doubt + ADDRESS_TASTE**2 * self.rivals)
            for model in standing_out(chances, tries, self.open_models):
                voters = (place >= start) & (place < stop)
                where = "one network address" if stop == start + 1 else "shared network addresses"
                words = (
                    f"{voters.sum():,} voters at {where} "
                    f"{self._gave(model, voters, usual[model])} from other voters"
                )
                yield Excess(model, voters, chances[model], tries, words)

    def _table(self, cell: Ints, by_voter: Floats, size: int) -> Floats:
        weight = by_voter[self.ballots.voter]
        return np.stack([sums(cell, one * weight, size) for one in self.seats])

    def _keenness(self, weight: Floats) -> Floats:
        """How much more surely than the reference these voters favour the stronger model, in the
        battles that each model is not in. Newcomers who guess lift every weak model, and push
        none."""
        ballots, share = self.ballots, self.reference.share
        weight = weight[ballots.voter] * ballots.voice * (share - 0.5)
        score, information = (
            one.sum() - sum(sums(side, one, ballots.models) for side in ballots.model)
            for one in (weight * (ballots.share - share), weight * (share - 0.5))
        )
        return np.asarray(score / (information + 2))

    def _gave(self, model: int, voters: Flags, usual: float, rows: Flags | bool = True) -> str:
        ballots = self.ballots
        is_theirs = (voters & (self.present > 0.5))[ballots.voter] & rows
        seats = (ballots.model == model) & is_theirs
        points = ballots.share[seats[0]].sum() + (1 - ballots.share[seats[1]]).sum()
        return (
            f"gave this model {points / max(seats.sum(), 1):.0%} of the points in "
            f"{seats.sum():,} battles, where {usual:.0%} would be expected"
        )


def _compared(group: Floats, control: Floats) -> tuple[Floats, Floats]:
    """The share of points that the control implies for the group, and its variance in logits."""
    seen, expected = (control[1:] + 0.5) / (control[0] + 1)
    odds = log_odds(ratio(group[2], group[0])) + log_odds(seen) - log_odds(expected)
    return expit(odds), 1 / (control[0] * seen * (1 - seen) + 0.01)


def _without_burst(
    group: Floats, before: Floats, meanwhile: Floats, after: Floats
) -> tuple[Floats, Floats]:
    """As `_compared`, taking the kindest view of the model that other votes support. A model
    that improves stays better, so a rise that ends with the burst needs less allowance."""
    (early, early_doubt), (late, late_doubt) = _compared(group, before), _compared(group, after)
    is_flanked = np.minimum(before[0], after[0]) >= MIN_CONTROL
    overall, overall_doubt = _compared(group, before + after)
    usual = np.where(is_flanked, np.maximum(early, late), overall)
    flank_doubt = np.where(early > late, early_doubt, late_doubt)
    variance = np.where(is_flanked, flank_doubt + PASSING_FORM**2, overall_doubt + LASTING_FORM**2)
    now, now_doubt = _compared(group, meanwhile)
    now_at_least = expit(log_odds(now) - np.sqrt(now_doubt) / 2)
    return np.maximum(usual, now_at_least * (meanwhile[0] >= MIN_CONTROL / 2)), variance


def _sizes(low: int, high: int) -> str:
    return f"{BANDS[low - 1] + 1 if low else 1} to {BANDS[high - 1]}"
