"""The score bootstrap (Kline and Santos 2012): a random sign per cluster, then one Newton step."""

from dataclasses import dataclass

import numpy as np

from ratings.arrays import Floats, Ints
from ratings.likelihood import Games
from ratings.votes import UNKNOWN

# Past this many, clusters are merged at random: cheaper, and the same variance on average.
MAX_CLUSTERS = 2000
ROUNDS_AT_ONCE = 1000


@dataclass(frozen=True)
class Resampled:
    """How the fit moves when one kind of cluster is resampled."""

    covariance: Floats
    clusters: Floats  # per model: how many clusters of equal size its votes are worth


def resample(
    games: Games,
    residuals: Floats,
    response: Floats,
    cluster: Ints,
    rounds: int,
    rng: np.random.Generator,
) -> Resampled:
    """`response` maps a change in the score vector to the change in the estimates."""
    cluster, count = _merged(cluster, rng)
    moves = games.scores(residuals, cluster, count) @ response.T
    squares = np.zeros((len(response), len(response)))
    for done in range(0, rounds, ROUNDS_AT_ONCE):
        signs = rng.choice([-1.0, 1.0], (min(ROUNDS_AT_ONCE, rounds - done), count))
        draws = signs @ moves
        squares += draws.T @ draws
    return Resampled(squares / rounds, _effective_clusters(games, cluster, count))


def count_clusters(cluster: Ints) -> int:
    """A vote whose cluster is not known is a cluster of its own."""
    return int(cluster.max() + 1 + np.count_nonzero(cluster == UNKNOWN))


def _merged(cluster: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
    count, unknown = count_clusters(cluster), cluster == UNKNOWN
    cluster = cluster.copy()
    cluster[unknown] = np.arange(count - np.count_nonzero(unknown), count)
    if count <= MAX_CLUSTERS:
        return cluster, count
    return (rng.permutation(count) % MAX_CLUSTERS)[cluster], MAX_CLUSTERS


def _effective_clusters(games: Games, cluster: Ints, count: int) -> Floats:
    """Kish's (sum of k)^2 / (sum of k^2), over a model's votes k in each cluster."""
    cells, start = count * games.models, cluster * games.models
    sizes = np.bincount(start + games.a, games.weight, cells)
    sizes += np.bincount(start + games.b, games.weight, cells)
    by_model = sizes.reshape(count, games.models)
    return np.asarray(by_model.sum(axis=0) ** 2 / (by_model**2).sum(axis=0))
