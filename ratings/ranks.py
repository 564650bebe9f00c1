"""Groups of models that can be compared, and ranks within them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ratings.arrays import Floats, Ints

# Ratings closer than this, in points, share a rank.
EQUAL_WITHIN = 1e-6


def find_groups(wins: Floats) -> Ints:
    """Number the sets of models that chains of votes connect, the largest first."""
    _, labels = connected_components(csr_array(wins), directed=False)
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    return np.argsort(by_size)[labels]


def ranks(rating: Floats, group: Ints) -> Ints:
    ahead = (rating > rating[:, None] + EQUAL_WITHIN) & (group == group[:, None])
    return np.asarray(1 + ahead.sum(axis=1))


def rank_ranges(p_better: Floats, group: Ints, level: float) -> tuple[Ints, Ints]:
    """The best and worst rank that the votes leave open for each model."""
    best, worst = np.ones_like(group), np.ones_like(group)
    for number in np.unique(group):
        members = np.flatnonzero(group == number)
        size = len(members)
        rivals = ~np.eye(size, dtype=bool)
        p_values = p_better[np.ix_(members, members)]
        above, below = (
            _surely_true(side[rivals].reshape(size, size - 1), (1 - level) / 2)
            for side in (p_values, p_values.T)
        )
        best[members], worst[members] = 1 + above, size - below
    return best, worst


def _surely_true(p_values: Floats, alpha: float) -> Ints:
    """A lower confidence bound, for each row, on how many of its claims are true.

    It finds the most claims that Simes' test lets be all false (Goeman and Solari 2011).
    """
    rows, claims = p_values.shape
    descending = -np.sort(-p_values, axis=1)
    place = np.arange(claims)
    low, high = np.zeros(rows, np.intp), np.full(rows, claims)
    while (low < high).any():
        size = (low + high + 1) // 2
        needed = alpha * (size[:, None] - place) / np.maximum(size, 1)[:, None]
        may_be_false = ((descending > needed) | (place >= size[:, None])).all(axis=1)
        low, high = np.where(may_be_false, size, low), np.where(may_be_false, high, size - 1)
    return np.asarray(claims - low)
