"""Groups of voters who together give a model more than other voters do.

A group is marked out by something other than its votes, such as being new or sharing an address,
and compared with the rest. That shows that a model is pushed, but not yet by whom.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, gammainc

from ratings.arrays import Flags, Floats, Ints
from ratings.integrity.ballots import SLOTS, Ballots, sums
from ratings.integrity.chances import FALSE_FLAGS, chance_of, log_likelihood, log_odds, ratio
from ratings.integrity.flags import in_words
from ratings.integrity.pushing import Records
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
MIN_VOTERS, MIN_FANS = 5, 3
MAX_PERFECT = 0.3  # a clean sweep likelier than this says too little to be counted
FAN_LEVELS = [0.03, 0.003]
FAN_SLACK = 1.2  # tastes need not be normal
TESTS = 4  # the kinds of group, which share the false flags allowed


@dataclass(frozen=True)
class Excess:
    model: int
    voters: Flags  # the group
    chance: float  # multiplied by the number of groups and models that were tried
    evidence: str
    by_votes: bool = False  # whether the group was marked out by its votes after all


def band_of(ballots: Ballots) -> Ints:
    return np.where(ballots.is_named, np.searchsorted(BANDS, ballots.cast), len(BANDS))


def clearest_excess(
    reference: Reference, records: Records, present: Floats, open_models: Flags
) -> Excess | None:
    """Voters count in a group by `present`, and in a comparison by the reference's trust."""
    search = _Search(reference, present, open_models)
    found = [*search.cohorts(), *search.bursts(), *search.addresses(), *search.fans(records)]
    return min(found, key=lambda one: one.chance, default=None)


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

    def cohorts(self) -> Iterator[Excess]:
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
            usual = np.clip(usual + self._carelessness(voters), 0.01, 0.99)
            variance = np.full(len(usual), COHORT_TASTE**2 * self.rivals)
            chances = chance_of(won, battles, usual, variance)
            for model, chance in self._passing(chances, len(COHORTS)):
                who = f"Voters with {_sizes(low, high)} votes each"
                words = self._words(model, voters, None, usual[model])
                evidence = f"{who} {words} from other voters at the same time"
                yield self._excess(model, voters, chances[model], chance, evidence)

    def bursts(self) -> Iterator[Excess]:
        """Against other times, for when few others vote meanwhile."""
        everyone = np.cumsum(np.insert(self.control.sum(2), 0, 0, axis=2), axis=2)
        starts, stops = WINDOWS.T
        before, after = everyone[..., starts], everyone[..., -1:] - everyone[..., stops]
        within = (starts <= np.arange(SLOTS)[:, None]) & (np.arange(SLOTS)[:, None] < stops)
        for low, high in COHORTS:
            group = self.group[:, :, low:high].sum(2) @ within
            meanwhile = self.control[:, :, high:].sum(2) @ within
            usual, variance = _without_burst(group, before, meanwhile, after)
            chances = chance_of(*(one.ravel() for one in (group[1], group[0], usual, variance)))
            chances = chances.reshape(usual.shape)
            for model, chance in self._passing(chances.min(1), len(COHORTS) * len(WINDOWS)):
                window = chances[model].argmin()
                rows = within[self.ballots.slot, window]
                voters = (self.band >= low) & (self.band < high)
                voters &= self.ballots.per_voter(rows) > 0
                who = f"In one stretch of time, voters with {_sizes(low, high)} votes each"
                words = self._words(model, voters, rows, usual[model, window])
                evidence = f"{who} {words} from other votes"
                yield self._excess(model, voters, chances[model, window], chance, evidence)

    def addresses(self) -> Iterator[Excess]:
        """Each address that many share, and all of those together, against everyone else."""
        ballots, home = self.ballots, self.ballots.home
        sharing = np.bincount(home + 1)
        sharing[UNKNOWN + 1] = 0
        crowded = np.argsort(-sharing, kind="stable")[: min(np.sum(sharing >= MIN_VOTERS), 500)]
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
        for start, stop in {
            (0, len(crowded)): 0,
            **{(one, one + 1): 0 for one in range(len(crowded))},
        }:
            group = groups[:, start:stop].sum(1)
            usual, doubt = _compared(group, everyone - controls[:, start:stop].sum(1))
            chances = chance_of(group[1], group[0], usual, doubt + ADDRESS_TASTE**2 * self.rivals)
            for model, chance in self._passing(chances, len(crowded) + 1):
                voters = (place >= start) & (place < stop)
                where = "one network address" if stop == start + 1 else "shared network addresses"
                words = self._words(model, voters, None, usual[model])
                evidence = f"{voters.sum():,} voters at {where} {words} from other voters"
                yield self._excess(model, voters, chances[model], chance, evidence)

    def fans(self, records: Records) -> Iterator[Excess]:
        """Too many voters who nearly always pick the model, for accounts that have nothing else
        in common. A model that divides opinion has as many who nearly never do."""
        ballots, model_of = self.ballots, self.ballots.record_model
        long = np.flatnonzero(records.is_long & (self.present[ballots.record_voter] > 0.5))
        battles, leeway, model_of = ballots.battles[long], records.leeway[long], model_of[long]
        friendly = _extremes(ballots.wins[long], battles, records.win_rate[long], leeway)
        hostile = _extremes(ballots.losses[long], battles, records.loss_rate[long], leeway)
        for (is_fan, likely), (is_foe, foe_likely) in zip(friendly, hostile, strict=True):
            is_fan &= records.is_lopsided[long]
            fans, usual, foes, usual_foes = (
                sums(model_of, one, ballots.models) for one in (is_fan, likely, is_foe, foe_likely)
            )
            usual = (usual + 0.02) * np.maximum(
                FAN_SLACK, (foes + 1) / (usual_foes + 1) / FAN_SLACK
            )
            chances = np.where(fans >= MIN_FANS, gammainc(np.maximum(fans, 1), usual), 1)
            for model, chance in self._passing(chances, len(friendly)):
                theirs = ballots.record_voter[long[is_fan & (model_of == model)]]
                voters = np.isin(np.arange(ballots.voters), theirs)
                evidence = (
                    f"{fans[model]:,.0f} voters picked this model all or nearly all the times they "
                    f"met it, where at most {np.ceil(usual[model]):,.0f} would be expected to"
                )
                excess = self._excess(model, voters, chances[model], chance, evidence)
                yield replace(excess, by_votes=True)

    def _table(self, cell: Ints, by_voter: Floats, size: int) -> Floats:
        weight = by_voter[self.ballots.voter]
        return np.stack([sums(cell, one * weight, size) for one in self.seats])

    def _carelessness(self, voters: Flags) -> Floats:
        """What each model would gain from these voters if they judge its battles as loosely as
        they do the others'. Newcomers who guess lift weak models without pushing any."""
        ballots, reference = self.ballots, self.reference
        rows = np.flatnonzero(voters[ballots.voter])
        (a, b), lead, share = ballots.model[:, rows], reference.lead[rows], reference.share[rows]
        weight, size = self.present[ballots.voter[rows]], ballots.models
        pull = weight * lead * share * (1 - share)
        score, information = (
            one.sum() - sums(a, one, size) - sums(b, one, size)
            for one in (weight * lead * (ballots.share[rows] - share), pull * lead)
        )
        keenness = np.clip(score / (information + 10), -1, 0)
        gain = keenness * (sums(a, pull, size) - sums(b, pull, size))
        return np.maximum(ratio(gain, sums(a, weight, size) + sums(b, weight, size)), 0)

    def _passing(self, chances: Floats, groups: int) -> Iterator[tuple[int, float]]:
        """The likeliest model, if it passes with the number of tries allowed for."""
        overall = np.where(self.open_models, chances * len(chances) * groups * TESTS, 1)
        if overall.min() <= FALSE_FLAGS:
            yield int(overall.argmin()), float(overall.min())

    def _words(self, model: int, voters: Flags, rows: Flags | None, usual: float) -> str:
        ballots = self.ballots
        is_theirs = (voters & (self.present > 0.5))[ballots.voter] & (
            True if rows is None else rows
        )
        seats = (ballots.model == model) & is_theirs
        points = ballots.share[seats[0]].sum() + (1 - ballots.share[seats[1]]).sum()
        return (
            f"gave this model {points / max(seats.sum(), 1):.0%} of the points in "
            f"{seats.sum():,} battles, where {usual:.0%} would be expected"
        )

    def _excess(
        self, model: int, voters: Flags, chance: float, overall: float, words: str
    ) -> Excess:
        return Excess(model, voters, overall, f"{words}; the chance of that is {in_words(chance)}.")


def _extremes(
    hits: Floats, tries: Floats, rate: Floats, leeway: Floats
) -> list[tuple[Flags, Floats]]:
    """For each sense in which a record can be extreme: which are, and how likely each was to be."""
    perfect = np.exp(log_likelihood(tries, tries, rate, leeway))
    chances, counts = chance_of(hits, tries, rate, leeway), perfect <= MAX_PERFECT
    tails = [(chances <= level, level * (perfect <= level)) for level in FAN_LEVELS]
    return [((hits == tries) & counts, perfect * counts), *tails]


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
