"""What the rating functions return."""

import math
from dataclasses import dataclass, field
from typing import Any

from ratings.arrays import Flags, Floats, Ints

# The Elo scale: a lead of 400 points means odds of 10 to 1.
POINTS_PER_LOGIT = 400 / math.log(10)
BASE_RATING = 1000.0


@dataclass(frozen=True)
class Ratings:
    """One entry per model, in order of first appearance. With no rounds the bounds are None."""

    models: list[Any]
    rating: Floats
    lower: Floats | None
    upper: Floats | None


@dataclass(frozen=True)
class Effect:
    """The points that one unit of a feature is worth to side A."""

    points: float
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class BradleyTerry(Ratings):
    group: Ints  # ratings and ranks compare only within a group
    rank: Ints
    rank_best: Ints | None
    rank_worst: Ints | None
    provisional: Flags
    effects: list[Effect] = field(default_factory=list)
    clusters: list[str] = field(default_factory=list)  # what was resampled
    conditional_on: dict[str, int] = field(default_factory=dict)  # too few to resample
