"""Who is behind a model's excess: a mixture of honest voters and pushers."""

from itertools import product

import numpy as np
from scipy.special import expit, logit, xlog1py, xlogy

from ratings.arrays import Flags, Floats, Ints
from ratings.integrity.ballots import SLOTS, Ballots, sums
from ratings.integrity.chances import log_likelihood, log_odds, ratio
from ratings.integrity.cohorts import band_of
from ratings.integrity.excess import Excess
from ratings.integrity.reference import KEENNESS, PROMPT_EFFECT, Reference

# A pusher's habits: how often they recognise the model, and how often they redraw until it comes.
HABITS = np.array(list(product([0.99, 0.9, 0.8, 0.7], [0, 0.5, 0.8, 0.99])))
EXPOSURE_SPREAD = 0.3  # in logits, among honest voters
# In log-likelihood, for each logit that a trait adds to the odds of being a pusher. It keeps
# chance differences between traits from being read as pushing.
TRAIT_COST = 1.0
REFITS, STEPS = 3, 15
SURE, LEAST_LIKELY = 0.98, 0.2
DEALT_WITH = 0.9  # of the points that the pushers gave


class Suspicion:
    """Each voter's chance of pushing the model, and the points they gave it beyond the expected.

    The prior odds are learnt from the voters' traits, so a shared address or a burst counts
    against a voter only so far as others who share it push the model.
    """

    def __init__(self, ballots: Ballots, trust: Floats, taste: float, excess: Excess) -> None:
        self._ballots, self._taste, self.excess = ballots, taste, excess
        self._seats = ballots.model == excess.model
        self._rows = np.flatnonzero(self._seats.any(axis=0))
        self._on_a = self._seats[0, self._rows]
        share = self._own(ballots.share, 1 - ballots.share)
        self.battles, self.wins = self._sum(np.ones(len(share))), self._sum(1.0 * (share == 1))
        # A group that was picked for its votes must not have them counted against it twice.
        group, traits = excess.voters & (not excess.by_votes), _traits(ballots)
        self.chance: Floats = np.where(excess.voters, 0.9, 0.0)
        for _ in range(REFITS):
            reference = Reference(ballots, trust * (1 - self.chance))
            self.chance = _mixture(self._log_ratios(reference), group, traits)
        self.surplus = self._sum(share - self._own(reference.share, 1 - reference.share))

    def members(self, among: Flags, distrusted: Flags) -> Ints:
        """The likeliest pushers, as many as account for what all the pushers gave the model.

        One-vote pushers look just like honest visitors who picked the model. Naming them all
        would sink it below its honest rating, and naming none would leave the gain.
        """
        # A mistake costs all of a voter's votes, so the more they have, the surer it must be.
        cast = self._ballots.cast
        is_likely = self.chance >= np.maximum(LEAST_LIKELY, SURE * cast / (cast + 100))
        is_party = (self.surplus > 0) | ((self.chance >= SURE) & (self.battles > 0))
        likely = np.flatnonzero(among & is_likely & is_party)
        likely = likely[np.lexsort((-self.chance[likely], ~distrusted[likely]))]
        owed = (self.chance * self.surplus)[among & is_likely].sum()
        # With most of the push accounted for, a new estimate of it must not add look-alikes.
        caught = (self.chance * self.surplus)[~among].sum()
        if caught + self.surplus[likely] @ distrusted[likely] >= DEALT_WITH * (caught + owed):
            owed = -np.inf
        paid = np.cumsum(self.surplus[likely]) - self.surplus[likely] / 2
        return np.sort(likely[(paid < owed) | (self.chance[likely] >= SURE) | distrusted[likely]])

    def evidence(self, members: list[int]) -> str:
        who, doubt = f"these {len(members):,} voters are", "some"
        if len(members) == 1:
            who, doubt = "this voter is", "they"
        return (
            f"{self.excess.evidence} With {self.wins[members].sum():,.0f} picks of it in "
            f"{self.battles[members].sum():,.0f} battles, {who} the likeliest to be behind that, "
            f"though {doubt} may be honest."
        )

    def _own(self, for_a: Floats, for_b: Floats) -> Floats:
        return np.where(self._on_a, for_a[self._rows], for_b[self._rows])

    def _sum(self, values: Floats) -> Floats:
        return sums(self._ballots.voter[self._rows], values, self._ballots.voters)

    def _log_ratios(self, reference: Reference) -> Floats:
        """Of each voter's votes under each habit, against honest voting."""
        ballots, battles, wins = self._ballots, self.battles, self.wins
        rate = ratio(self._sum(self._own(*reference.win_chances(reference.share))), battles)
        variance = self._taste**2 + PROMPT_EFFECT**2 * ballots.same_prompt
        variance *= ballots.models / (ballots.models - 1)
        variance += (KEENNESS * log_odds(rate)) ** 2
        pushed = rate[:, None] + HABITS[:, 0] * (1 - rate[:, None])
        ratios = xlogy(wins[:, None], pushed) + xlog1py((battles - wins)[:, None], -pushed)
        ratios -= log_likelihood(wins, battles, rate, variance)[:, None]

        # The pairing favours new models, so the usual exposure is that of the moment.
        weight, spread = reference.trust[ballots.voter], np.full(len(wins), EXPOSURE_SPREAD**2)
        shown = sums(ballots.slot[self._rows], weight[self._rows], SLOTS)
        overall = (shown.sum() + 0.5) / (weight.sum() + 1)
        by_slot = (shown + 20 * overall) / (sums(ballots.slot, weight, SLOTS) + 20)
        usual = ratio(ballots.per_voter(by_slot[ballots.slot]), ballots.cast)
        honest = log_likelihood(battles, ballots.cast, usual, spread)
        for redraws in np.unique(HABITS[:, 1])[1:]:
            sought = log_likelihood(battles, ballots.cast, usual + redraws * (1 - usual), spread)
            ratios[:, HABITS[:, 1] == redraws] += (sought - honest)[:, None]
        return np.asarray(ratios)


def _traits(ballots: Ballots) -> list[Ints]:
    """How active each voter is, when they voted, and their address if others share it."""
    when = ratio(ballots.per_voter(ballots.slot), ballots.cast)
    is_brief = ratio(ballots.per_voter(ballots.slot**2), ballots.cast) - when**2 < 4
    home = ballots.home + 1
    return [
        band_of(ballots),
        np.where(is_brief, 1 + when.astype(np.intp) // 2, 0),
        np.where(np.bincount(home)[home] >= 3, home, 0),
    ]


def _mixture(log_ratios: Floats, group: Flags, traits: list[Ints]) -> Floats:
    """Each voter's posterior. Habits are fitted by EM, and the prior odds by Newton steps with a
    lasso, as EM would take hundreds of steps to clear a trait that has no pushers."""
    ratios, habits = np.exp(np.clip(log_ratios, -50, 50)), np.full(len(HABITS), 1 / len(HABITS))
    odds = logit(np.where(group, 0.4, 0.02))
    traits = [group.astype(np.intp), *traits]  # the first has passed a test, and costs nothing
    effects = [np.zeros(one.max() + 1) for one in traits]
    for _ in range(STEPS):  # habits first, or wrong ones would clear the group before being mended
        habits = _likelier(habits, ratios, odds)
    for _ in range(STEPS):
        support = np.log(ratios @ habits)
        for place, (trait, effect) in enumerate(zip(traits, effects, strict=True)):
            score = expit(odds + support) - expit(odds)
            curvature = sums(trait, score**2, len(effect)) + 0.5
            best = effect + sums(trait, score, len(effect)) / curvature
            best -= np.clip(best, *np.outer([-1, 1], TRAIT_COST * (place > 0) / curvature))
            step = np.clip(best - effect, -1, 1)
            effect += step
            odds += step[trait]
        habits = _likelier(habits, ratios, odds)
    return np.asarray(expit(odds + np.log(ratios @ habits)))


def _likelier(habits: Floats, ratios: Floats, odds: Floats) -> Floats:
    """One EM step for the share of pushers who have each habit."""
    evidence = ratios @ habits
    counts = habits * ((expit(odds + np.log(evidence)) / evidence) @ ratios) + 0.05
    return np.asarray(counts / counts.sum())
