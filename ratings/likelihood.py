"""The Bradley-Terry likelihood and its maximum.

Parameters are the models' strengths in logits, followed by one effect per feature.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, log_expit

from ratings.arrays import Floats, Ints
from ratings.errors import NotConverged
from ratings.votes import Votes

# A normal prior with a standard deviation of 7 logits. It keeps an unbeaten model finite, and
# pulls a model with 150 votes in by less than a thousandth of its distance from the mean.
PRIOR_PRECISION = 0.02
MAX_STEPS = 200
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Games:
    """Weighted games between numbered models; a row stands for one vote or for many alike."""

    models: int
    a: Ints
    b: Ints
    share: Floats
    weight: Floats
    features: Floats

    @classmethod
    def of(cls, votes: Votes) -> Self:
        return cls(len(votes.models), votes.a, votes.b, votes.share, votes.weight, votes.features)

    @property
    def size(self) -> int:
        return self.models + int(self.features.shape[1])

    def per_pair(self, values: Floats) -> Floats:
        """Sum values into a matrix of side A by side B."""
        sums = np.bincount(self.a * self.models + self.b, values, self.models**2)
        return sums.reshape(self.models, self.models).astype(np.float64, copy=False)

    def wins(self) -> Floats:
        """wins[i, j] is how often i beat j, a tie being half a win for each."""
        won = self.weight * self.share
        return self.per_pair(won) + self.per_pair(self.weight - won).T

    def pooled(self) -> "Games":
        """The same likelihood with a row per pair, which makes the fit's cost independent of
        the number of votes. Rows with features cannot be pooled."""
        if self.features.shape[1]:
            return self
        wins = self.wins()
        played = wins + wins.T
        a, b = np.nonzero(np.triu(played))
        return Games(
            self.models, a, b, wins[a, b] / played[a, b], played[a, b], np.empty((len(a), 0))
        )

    def with_ties(self, ties: Floats) -> "Games":
        """Add ties[i, j] tied games for each pair i < j."""
        a, b = np.nonzero(np.triu(ties))
        return Games(
            self.models,
            np.concatenate([self.a, a]),
            np.concatenate([self.b, b]),
            np.concatenate([self.share, np.full(len(a), 0.5)]),
            np.concatenate([self.weight, ties[a, b]]),
            np.concatenate([self.features, np.zeros((len(a), self.features.shape[1]))]),
        )

    def margins(self, parameters: Floats) -> Floats:
        """The log-odds that side A wins each game."""
        return parameters[self.a] - parameters[self.b] + self.features @ parameters[self.models :]

    def scores(self, residuals: Floats, cluster: Ints, clusters: int) -> Floats:
        """The gradient of the log-likelihood, as a row per cluster."""
        cells, start = clusters * self.models, cluster * self.models
        strengths = np.bincount(start + self.a, residuals, cells)
        strengths -= np.bincount(start + self.b, residuals, cells)
        effects = [np.bincount(cluster, residuals * one, clusters) for one in self.features.T]
        return np.column_stack([strengths.reshape(clusters, self.models), *effects])

    def information(self, variances: Floats) -> Floats:
        """X' diag(variances) X for the design matrix X, without building X."""
        models = self.models
        pairs = self.per_pair(variances)
        pairs = pairs + pairs.T
        matrix = np.empty((self.size, self.size))
        matrix[:models, :models] = np.diag(pairs.sum(axis=1)) - pairs
        for index, feature in enumerate(self.features.T, start=models):
            matrix[index] = matrix[:, index] = self.gradient(variances * feature)
        return matrix

    def gradient(self, residuals: Floats) -> Floats:
        return np.asarray(self.scores(residuals, np.zeros_like(self.a), 1)[0])

    def variances(self, parameters: Floats) -> Floats:
        margins = self.margins(parameters)
        return np.asarray(self.weight * expit(margins) * expit(-margins))

    def residuals(self, parameters: Floats) -> Floats:
        return np.asarray(self.weight * (self.share - expit(self.margins(parameters))))

    def curvature(self, parameters: Floats) -> Floats:
        """Minus the Hessian of the log-posterior."""
        return self.information(self.variances(parameters)) + PRIOR_PRECISION * np.eye(self.size)

    def covariance(self, parameters: Floats) -> Floats:
        return np.asarray(np.linalg.inv(self.curvature(parameters)), np.float64)

    def log_posterior(self, parameters: Floats) -> float:
        margins = self.margins(parameters)
        fit = self.weight @ (log_expit(margins) - (1 - self.share) * margins)
        return float(fit - PRIOR_PRECISION / 2 * parameters @ parameters)


def fit(games: Games, start: Floats | None = None) -> Floats:
    """Maximise the posterior by Newton's method. The prior centres each group on zero."""
    parameters = _plain_fit(games) if start is None else start
    height = games.log_posterior(parameters)
    for _ in range(MAX_STEPS):
        gradient = games.gradient(games.residuals(parameters)) - PRIOR_PRECISION * parameters
        step = np.linalg.solve(games.curvature(parameters), gradient)
        if gradient @ step < TOLERANCE:
            return parameters + step
        # A full step can overshoot where a model is unbeaten. The slack is for rounding.
        floor = height - 1e-12 * abs(height)
        while (height := games.log_posterior(parameters + step)) < floor:
            step /= 2
        parameters = parameters + step
    raise NotConverged(f"No maximum after {MAX_STEPS} steps.")


def steady_fit(games: Games, parameters: Floats) -> Floats:
    """Refit with Firth's (1993) correction, which gives each pair ties equal to its leverage.

    At an unbeaten model's estimate the likelihood is almost flat, so that 20-0 would not count
    as a clear lead. Intervals take their curvature from this fit instead.
    """
    covariance = games.covariance(parameters)[: games.models, : games.models]
    information = games.per_pair(games.variances(parameters))
    leverage = (information + information.T) * gap_variances(covariance)
    return fit(games.with_ties(leverage), start=parameters)


def gap_variances(covariance: Floats) -> Floats:
    """The variance of the difference between every two parameters."""
    own = np.diag(covariance)
    return np.maximum(own[:, None] + own - 2 * covariance, 0)


def _plain_fit(games: Games) -> Floats:
    """I-LSR (Maystre and Grossglauser 2015) on the win matrix, with no features."""
    import choix  # here, as it brings in half a second of scipy.stats

    start = np.zeros(games.size)
    try:
        # alpha links models that never won, never lost or never met.
        plain = choix.ilsr_pairwise_dense(
            games.wins(), alpha=PRIOR_PRECISION / games.models, tol=1e-3, max_iter=30
        )
    except (RuntimeError, ValueError):
        return start  # I-LSR is slow on long chains of lopsided results; Newton is not
    if np.isfinite(plain).all():
        start[: games.models] = plain
    return start
