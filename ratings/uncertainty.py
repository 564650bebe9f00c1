"""How far estimates and their differences can be trusted. docs/ratings.md gives the reasons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from ratings.arrays import Floats, Ints
from ratings.bootstrap import Resampled, resample
from ratings.likelihood import Games, gap_variances, steady_fit
from ratings.votes import UNKNOWN, Votes

LEVEL = 0.95
# The most that two votes on one prompt, or from one voter, are taken to be correlated. It
# bounds an interval where a model has too few clusters to measure their spread.
MAX_CORRELATION = 0.5
# Ties make outcomes vary less than coin tosses. This many coin tosses are mixed into the
# measured spread, so that a handful of ties does not look like certainty.
PRIOR_TOSSES = 4


@dataclass(frozen=True)
class Spread:
    """A standard error, with the degrees of freedom of its Student's t."""

    error: Floats
    freedom: Floats

    def half_width(self) -> Floats:
        return np.asarray(self.error * stdtrit(self.freedom, (1 + LEVEL) / 2))

    def p_value(self, lead: Floats) -> Floats:
        """One-sided: the chance of at least this lead if there is none."""
        return np.asarray(stdtr(self.freedom, -lead / np.maximum(self.error, 1e-150)))


@dataclass(frozen=True)
class Evidence:
    """The measured spread, held between what the likelihood says is the least and the most."""

    measured: Spread
    least: Spread
    most: Spread

    def half_width(self) -> Floats:
        return np.clip(self.measured.half_width(), self.least.half_width(), self.most.half_width())

    def p_value(self, lead: Floats) -> Floats:
        measured = np.maximum(self.measured.p_value(lead), self.least.p_value(lead))
        return np.minimum(measured, self.most.p_value(lead))


@dataclass(frozen=True)
class Uncertainty:
    """All in logits; one entry per model, then one per feature."""

    lower: Floats
    upper: Floats
    p_better: Floats  # [i, j]: small if model j is shown to be better than model i
    clusters: dict[str, Floats]  # effective prompts and voters behind each model


def measure_uncertainty(
    votes: Votes,
    pooled: Games,
    parameters: Floats,
    reference: Floats,
    groupings: Sequence[str],
    rounds: int,
    seed: int,
) -> Uncertainty:
    """`reference` is the matrix that turns parameters into the estimates that are reported."""
    games, rng = Games.of(votes), np.random.default_rng(seed)
    steady = steady_fit(pooled, parameters)
    response = reference @ pooled.covariance(steady)
    residuals, variances = games.residuals(steady), games.variances(steady)

    def resampled(cluster: Ints) -> Resampled:
        return resample(games, residuals, response, cluster, rounds, rng)

    by_grouping = {name: resampled(votes.clusters[name]) for name in groupings}
    sources = _Sources(
        clustered=list(by_grouping.values()),
        single=resampled(np.full(len(votes), UNKNOWN)),
        coin_tosses=response @ games.information(variances * games.weight) @ response.T,
        dispersion=_dispersion(games, variances),
        counts=votes.counts().astype(np.float64),
    )
    models, features = games.models, games.size - games.models
    own = sources.evidence(np.diag, lambda each: np.append(each, np.full(features, each.max())))
    gaps = sources.evidence(
        lambda covariance: gap_variances(covariance[:models, :models]),
        lambda each: np.minimum.outer(each, each),
    )

    # Where the two fits differ, as for an unbeaten model, the interval spans both.
    centres, half_width = np.array([reference @ parameters, reference @ steady]), own.half_width()
    lead = np.minimum(*(centre[:models] - centre[:models, None] for centre in centres))
    return Uncertainty(
        lower=centres.min(axis=0) - half_width,
        upper=centres.max(axis=0) + half_width,
        p_better=gaps.p_value(np.maximum(lead, 0)),
        clusters={name: one.clusters for name, one in by_grouping.items()},
    )


@dataclass(frozen=True)
class _Sources:
    clustered: list[Resampled]
    single: Resampled
    coin_tosses: Floats  # the covariance if every vote were an independent toss
    dispersion: float
    counts: Floats

    def evidence(
        self, variance_of: Callable[[Floats], Floats], count_of: Callable[[Floats], Floats]
    ) -> Evidence:
        """Judge some estimates, given how to read their variances from a covariance matrix and
        their sample sizes from the models'."""
        votes, tosses = count_of(self.counts), np.maximum(variance_of(self.coin_tosses), 0)
        groupings = self.clustered or [self.single]
        clusters = [count_of(one.clusters) for one in groupings]
        parts = [
            _corrected(variance_of(one.covariance), count)
            for one, count in zip(groupings, clusters, strict=True)
        ]
        single = _corrected(variance_of(self.single.covariance), count_of(self.single.clusters))

        # Two-way clustering (Cameron, Gelbach and Miller 2011) counts each vote twice.
        variance = np.sum(parts, axis=0) - (len(parts) - 1) * single
        variance = np.maximum.reduce([variance, single, *parts])
        noise = [part**2 / _freedom(count) for part, count in zip(parts, clusters, strict=True)]
        satterthwaite = variance**2 / np.maximum(np.sum(noise, axis=0), 1e-300)

        cluster_size = votes / np.min(clusters, axis=0)
        worst = tosses * (1 + MAX_CORRELATION * np.maximum(cluster_size - 1, 0))
        # The likelihood of n votes has about the tails of Student's t on 2n + 1 degrees.
        tails = 2 * votes + 1
        least = Spread(np.sqrt(self.dispersion * tosses), tails)
        most = Spread(np.sqrt(worst), tails)
        # Residuals cancel within a lone cluster, so they say nothing about its spread.
        unmeasured = np.min(clusters, axis=0) < 2
        error = np.where(unmeasured, most.error, np.sqrt(variance))
        return Evidence(Spread(error, np.maximum(satterthwaite, 1)), least, most)


def _freedom(clusters: Floats) -> Floats:
    return np.maximum(clusters - 1, 1)


def _corrected(variance: Floats, clusters: Floats) -> Floats:
    return variance * (1 + 1 / _freedom(clusters))


def _dispersion(games: Games, variances: Floats) -> float:
    """The outcomes' variance as a share of that of coin tosses: p(1 - p) less E[y(1 - y)]."""
    saved_by_ties = games.weight**2 @ (games.share * (1 - games.share))
    tosses = max(variances @ games.weight, saved_by_ties)
    return float(1 - saved_by_ties / (tosses + PRIOR_TOSSES * np.mean(games.weight**2) / 4))
