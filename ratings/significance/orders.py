"""Whether a model prefers a test set's published order to shuffles of it.

Oren et al. (2024), "Proving Test Set Contamination in Black Box Language Models". Each list of
log-likelihoods has the published order's first, and then the shuffles'.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import stdtr

# Networks work in single precision, so a smaller share of a log-likelihood is rounding noise.
NOISE = 1e-6


@dataclass(frozen=True)
class Sharded:
    p: float | None  # None if the gaps are all equal
    t: float | None
    mean_gap: float
    gaps: list[float]


@dataclass(frozen=True)
class Permuted:
    p: float
    as_likely: int  # shuffles at least as likely as the published order
    shuffles: int


def sharded_test(shards: Sequence[Sequence[float]]) -> Sharded:
    """A one-sided t-test that the published order leads the mean of its shard's shuffles."""
    gaps = [published - statistics.fmean(shuffled) for published, *shuffled in shards]
    mean = statistics.fmean(gaps)
    if max(gaps) - min(gaps) <= _noise([one for shard in shards for one in shard]):
        return Sharded(None, None, mean, gaps)
    t = mean / statistics.stdev(gaps) * math.sqrt(len(gaps))
    # The lower tail of -t, as 1 - cdf would underflow.
    return Sharded(float(stdtr(len(gaps) - 1, -t)), t, mean, gaps)


def permutation_test(likelihoods: Sequence[float]) -> Permuted:
    """Exact. Ties count against it, or a model that is blind to order would be flagged."""
    published, *shuffled = likelihoods
    least = published - _noise(likelihoods)
    as_likely = sum(one >= least for one in shuffled)
    return Permuted((1 + as_likely) / len(likelihoods), as_likely, len(shuffled))


def _noise(likelihoods: Sequence[float]) -> float:
    return NOISE * max(1, *map(abs, likelihoods))
