"""Who is behind a model's excess: a mixture of honest voters and pushers, fitted by EM."""

from itertools import product

import numpy as np
from scipy.special import expit, logit, xlog1py, xlogy

from ratings.arrays import Flags, Floats, Ints
from ratings.integrity.ballots import SLOTS, Ballots, sums
from ratings.integrity.chances import log_likelihood, ratio
from ratings.integrity.cohorts import Excess
from ratings.integrity.reference import PROMPT_EFFECT, Reference

# A pusher's habits: how often they recognise the model, and how often they redraw until it comes.
HABITS = np.array(list(product([0.99, 0.9, 0.8, 0.7], [0, 0.5, 0.8, 0.99])))
EXPOSURE_SPREAD = 0.3  # in logits, among honest voters
TRAIT_SPREAD = 3.0  # in logits, of what a trait does to the odds of being a pusher
REFITS, EM_STEPS = 3, 25
SURE, LEAST_LIKELY = 0.8, 0.2


class Suspicion:
    """Each voter's chance of pushing the model, and the points they gave it beyond the expected.

    The prior odds are learnt from the voters' traits, so a shared address or a burst counts
    against a voter only so far as others who share it push the model.
    """

    def __init__(self, ballots: Ballots, trust: Floats, taste: float, excess: Excess) -> None:
        self._ballots, self._taste = ballots, taste
        self._seats = ballots.model == excess.model
        self._rows = np.flatnonzero(self._seats.any(axis=0))
        self._on_a = self._seats[0, self._rows]
        share = self._own(ballots.share, 1 - ballots.share)
        self.battles, self.wins = self._sum(np.ones(len(share))), self._sum(1.0 * (share == 1))
        traits = [excess.voters.astype(np.intp), *_traits(ballots)]
        self.chance: Floats = 0.9 * excess.voters
        for _ in range(REFITS):
            reference = Reference(ballots, trust * (1 - self.chance))
            self.chance = _mixture(self._log_ratios(reference), traits[1:])
        self.surplus = self._sum(share - self._own(reference.share, 1 - reference.share))

    def members(self, among: Flags) -> Ints:
        """The likeliest pushers, as many as account for what all the pushers gave the model.

        One-vote pushers look just like honest visitors who picked the model. Naming them all
        would sink it below its honest rating, and naming none would leave the gain.
        """
        owed = (self.chance * self.surplus)[among].sum()
        likely = np.flatnonzero(among & (self.chance >= LEAST_LIKELY) & (self.wins > 0))
        likely = likely[np.argsort(-self.chance[likely], kind="stable")]
        paid = np.cumsum(self.surplus[likely]) - self.surplus[likely] / 2
        return np.sort(likely[(paid < owed) | (self.chance[likely] >= SURE)])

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
    activity = np.log2(np.maximum(ballots.cast, 1)) * 2
    when = ratio(ballots.per_voter(ballots.slot), ballots.cast)
    is_brief = ratio(ballots.per_voter(ballots.slot**2), ballots.cast) - when**2 < 4
    home = ballots.home + 1
    return [
        activity.astype(np.intp),
        np.where(is_brief, 1 + when.astype(np.intp) // 2, 0),
        np.where(np.bincount(home)[home] >= 3, home, 0),
    ]


def _mixture(log_ratios: Floats, traits: list[Ints]) -> Floats:
    ratios = np.exp(np.clip(log_ratios, -50, 50))
    habits, effects = (
        np.full(len(HABITS), 1 / len(HABITS)),
        [np.zeros(one.max() + 1) for one in traits],
    )
    odds = np.full(len(ratios), logit(0.05))
    for _ in range(EM_STEPS):
        evidence = ratios @ habits
        chance = expit(odds + np.log(evidence))
        habits = habits * ((chance / evidence) @ ratios) + 0.05
        habits /= habits.sum()
        odds += logit((chance.sum() + 0.1) / (len(odds) + 1)) - logit(expit(odds).mean())
        for trait, effect in zip(traits, effects, strict=True):
            prior, chance = expit(odds), expit(odds + np.log(evidence))
            slope = sums(trait, chance - prior, len(effect)) - effect / TRAIT_SPREAD**2
            curvature = sums(trait, prior * (1 - prior), len(effect)) + TRAIT_SPREAD**-2
            step = np.clip(slope / curvature, -1, 1)
            effect += step
            odds += step[trait]
    return np.asarray(expit(odds + np.log(ratios @ habits)))
