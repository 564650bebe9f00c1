"""Two rankings of the same models, and how alike they are."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ratings.judging.resampling import Rate
from ratings.ranks import ranks
from ratings.significance import pairwise_accuracy
from ratings.strengths import rate_strengths
from ratings.votes import Votes


class Merit(NamedTuple):
    value: float
    group: int = 0  # values compare only within one


@dataclass(frozen=True)
class Ranked:
    model: str
    value: float
    rank: int
    other_value: float
    other_rank: int
    group: int


@dataclass(frozen=True)
class Rankings:
    models: list[Ranked]  # those in both, in the other's order
    spearman: float | None  # these two are of the largest group
    kendall: float | None  # tau-b
    pairwise_accuracy: Rate


def merits_of(votes: Votes) -> dict[str, Merit]:
    fit = rate_strengths(votes, rounds=0, seed=0)
    # Equal records must tie, whatever the last digits of the fit.
    return dict(
        zip(fit.models, map(Merit, fit.rating.round(4).tolist(), fit.group.tolist()), strict=True)
    )


def compare_rankings(judge: Mapping[str, Merit], other: Mapping[str, Merit]) -> Rankings:
    """Models are compared only where both rankings can compare them."""
    from scipy.stats import kendalltau, spearmanr  # slow to import

    names = sorted(judge.keys() & other.keys())
    if len(names) < 2:
        return Rankings([], None, None, Rate())
    keys = [(judge[name].group, other[name].group) for name in names]
    sizes = dict(Counter(keys).most_common())
    group = np.array([list(sizes).index(key) for key in keys])
    ours, theirs = (np.array([side[name].value for name in names]) for side in (judge, other))
    columns = ours, ranks(ours, group), theirs, ranks(theirs, group), group
    rows = map(Ranked, names, *(one.tolist() for one in columns))

    accuracy, spearman, kendall = Rate(), None, None
    if pairs := sum(size * (size - 1) // 2 for size in sizes.values()):
        share = pairwise_accuracy(theirs, ours, group)
        accuracy = Rate(share, hits=round(share * pairs), of=pairs)
    largest = ours[group == 0], theirs[group == 0]
    if all(np.ptp(side) for side in largest):
        spearman, kendall = (float(test(*largest).statistic) for test in (spearmanr, kendalltau))
    in_order = sorted(rows, key=lambda one: (one.group, one.other_rank, one.rank))
    return Rankings(in_order, spearman, kendall, accuracy)
