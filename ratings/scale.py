"""The Elo scale, on which a lead of 400 points means odds of 10 to 1."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ratings.arrays import Floats

POINTS_PER_LOGIT = 400 / math.log(10)
BASE_RATING = 1000.0


def expected_share(lead: ArrayLike, tie_weight: float = 0) -> Floats:
    """The chance of winning with this lead in points, a tie being half a win."""
    half = _half_logits(lead)
    return np.asarray(0.5 + np.sinh(half) / (2 * np.cosh(half) + tie_weight))


def tie_chance(lead: ArrayLike, tie_weight: float) -> Floats:
    """By Davidson's model, in which a tie weighs as the geometric mean of the two wins."""
    return np.asarray(tie_weight / (2 * np.cosh(_half_logits(lead)) + tie_weight))


def _half_logits(lead: ArrayLike) -> Floats:
    return np.clip(np.asarray(lead, np.float64) / POINTS_PER_LOGIT / 2, -300, 300)
