"""How unlikely a count is, when each voter's own rate strays from the common one."""

import numpy as np
from scipy.special import expit, log_expit, logit, ndtr, xlogy

from ratings.arrays import Flags, Floats

# Of the flags that a rule raises, the share that may be false. Where nobody cheats, it is the
# chance that the rule raises any.
FALSE_FLAGS = 0.02
NEWTON_STEPS = 5


def log_odds(chance: Floats) -> Floats:
    return np.asarray(logit(np.clip(chance, 1e-4, 1 - 1e-4)))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where there is nothing to divide."""
    return top / np.maximum(bottom, 1e-12)


def log_likelihood(hits: Floats, tries: Floats, rate: Floats, variance: Floats) -> Floats:
    """Of one sequence, by Laplace's method, if the log-odds are normal around the rate's."""
    height, information = _peak(hits, tries, rate, variance)
    return np.asarray(height - np.log1p(variance * information) / 2)


def chance_of(hits: Floats, tries: Floats, rate: Floats, variance: Floats) -> Floats:
    """Of this many hits or more, if the log-odds are normal around the rate's.

    This is the signed root of the likelihood ratio, with a continuity correction. Unlike a normal
    approximation it holds far into the tail and for a handful of tries. However many the tries,
    a rate that the variance allows stays unremarkable.
    """
    chances, above = np.ones(len(hits)), np.flatnonzero(hits - 0.5 > tries * rate)
    hits, tries = hits[above] - 0.5, tries[above]
    misses = tries - hits
    best = xlogy(hits, hits / tries) + xlogy(misses, misses / tries)
    height, _ = _peak(hits, tries, rate[above], variance[above])
    chances[above] = ndtr(-np.sqrt(2 * np.maximum(best - height, 0)))
    return chances


def discoveries(chances: Floats, tested: Flags, false_flags: float = FALSE_FLAGS) -> Flags:
    """Benjamini and Hochberg's (1995) choice among those tested."""
    ordered = np.sort(chances[tested])
    passing = ordered[ordered * len(ordered) <= false_flags * np.arange(1, len(ordered) + 1)]
    return np.asarray(tested & (chances <= passing.max(initial=-1)))


def _peak(hits: Floats, tries: Floats, rate: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The log-posterior at the likeliest log-odds, and the hits' information there."""
    centre, seen = log_odds(rate), (hits + 0.5) / (tries + 1)
    trust = variance * tries * seen * (1 - seen)
    odds = (centre + trust * logit(seen)) / (1 + trust)
    for _ in range(NEWTON_STEPS):
        chance = expit(odds)
        information = tries * chance * (1 - chance)
        slope = hits - tries * chance - (odds - centre) / variance
        odds += np.clip(slope / (information + 1 / variance), -1, 1)
    height = tries * log_expit(-odds) + hits * odds - (odds - centre) ** 2 / (2 * variance)
    return height, information
