"""The Elo scale, on which a lead of 400 points means odds of 10 to 1."""

import math

POINTS_PER_LOGIT = 400 / math.log(10)
BASE_RATING = 1000.0


def tie_chance(lead: float, tie_weight: float) -> float:
    """By Davidson's model, in which a tie weighs as the geometric mean of the two wins."""
    half = min(abs(lead) / POINTS_PER_LOGIT / 2, 300)
    return tie_weight / (2 * math.cosh(half) + tie_weight)
