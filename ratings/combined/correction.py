"""How far to trust the judge, and the fit that follows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from ratings.arrays import Flags, Floats
from ratings.combined.sample import HumanSample
from ratings.fitted import Fitted
from ratings.likelihood import fit

# A model with fewer of people's votes gives no check on how the judge treats it.
LEAST_VOTES = 10
# Standard errors by which the judge must be seen to follow people before it counts at all.
LEAST_EVIDENCE = 2.0
LEAST_WEIGHT = 0.01
# In logits, a 98% favourite. Past it, a correction could give a model more wins than games.
LOPSIDED = 4.0


@dataclass(frozen=True)
class BiasCorrection:
    fitted: Fitted
    weight: float
    explained: float  # the share of the variance of people's votes that the judge accounts for
    applies: Flags  # per matchup
    is_contrary: bool  # the judge is seen to vote against people

    @property
    def weights(self) -> Floats:
        return np.where(self.applies, self.weight, 0.0)


def correct(sample: HumanSample, alone: Fitted) -> BiasCorrection:
    """`alone` is the fit to people's votes."""

    def is_lopsided(strengths: Floats) -> Flags:
        return np.abs(strengths[sample.a] - strengths[sample.b]) > LOPSIDED

    start = alone.fit.parameters
    is_checked = (sample.people.effective_counts() >= LEAST_VOTES) & ~alone.one_sided
    has_opinion = np.bincount(sample.matchup, sample.surprise != 0) > 0
    applies = is_checked[sample.a] & is_checked[sample.b] & has_opinion & ~is_lopsided(start)
    correction = _tuned(sample, alone, applies)
    while correction.weight and applies.any():
        pooled = sample.games(np.where(applies, correction.weight, 0.0)).pooled()
        found = fit(pooled, start)
        runs_away = applies & is_lopsided(found.parameters)
        if not runs_away.any():
            fitted = replace(alone, pooled=pooled, fit=found)
            return replace(correction, fitted=fitted, applies=applies)
        applies = applies & ~runs_away
    return replace(correction, weight=0.0, explained=0.0)


def _tuned(sample: HumanSample, alone: Fitted, applies: Flags) -> BiasCorrection:
    """The variance is least at the slope of people's residuals on the judge's surprises. The
    slope is shrunk by its own noise, so that a few lucky agreements earn no trust."""
    people, strengths = sample.people, alone.fit.parameters
    weight = people.weight * applies[sample.matchup_of_vote]
    residual = people.share - expit(strengths[people.a] - strengths[people.b])
    surprise = sample.surprise_of_vote
    by_item = np.bincount(sample.item, weight * residual * surprise)
    together, noise = float(by_item.sum()), float(by_item @ by_item)
    is_clear = together**2 > LEAST_EVIDENCE**2 * noise + 1e-12
    if not is_clear or together < 0:
        return BiasCorrection(alone, 0.0, 0.0, applies, is_contrary=is_clear)
    slope = together / float(weight @ surprise**2)
    trust = min(slope * (1 - LEAST_EVIDENCE**2 * noise / together**2), 1.0)
    trust = trust if trust >= LEAST_WEIGHT else 0.0
    explained = trust * together / float(weight @ residual**2)
    return BiasCorrection(alone, trust, explained, applies, is_contrary=False)
