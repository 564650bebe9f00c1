"""Where one number per model fails to describe the votes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from ratings.arrays import Floats
from ratings.fitted import Fitted
from ratings.likelihood import terms

# A pair with fewer votes has no direction worth speaking of.
LEAST_PAIR_VOTES = 5
BAND = 0.05


@dataclass(frozen=True)
class Cycle:
    """Each model beats the next, and the last beats the first."""

    models: list[Any]
    win_rates: list[float]
    votes: list[float]


@dataclass(frozen=True)
class Cycles:
    triples: int  # of models in which each pair has enough votes
    found: int
    expected: float  # by chance, if the ratings were the whole truth and votes independent
    strongest: list[Cycle]  # by their weakest link


@dataclass(frozen=True)
class Band:
    """The votes in which the favourite's predicted win rate is from `low` to `high`."""

    low: float
    high: float
    votes: int
    predicted: float
    actual: float
    predicted_ties: float | None  # with the tie model
    actual_ties: float | None


def find_cycles(fitted: Fitted, count: int) -> Cycles:
    games, wins = fitted.kinds.games, fitted.pooled.wins()
    cast = games.per_pair(fitted.kinds.count)
    cast += cast.T
    met = (cast >= LEAST_PAIR_VOTES).astype(np.float64)
    rate = np.divide(wins, wins + wins.T, out=np.full_like(wins, 0.5), where=met > 0)
    strength = (rate - 0.5) * np.sqrt(cast)
    beats = (strength > 1e-9).astype(np.float64)
    candidates = []
    for first in range(games.models):
        later = np.arange(first + 1, games.models)
        seconds, thirds = later[beats[first, later] > 0], later[beats[later, first] > 0]
        outer = np.minimum.outer(strength[first, seconds], strength[thirds, first])
        weakest = np.minimum(outer, strength[np.ix_(seconds, thirds)]).ravel()
        for place in np.argsort(-weakest, kind="stable")[:count]:
            second, third = divmod(int(place), len(thirds))
            if weakest[place] > 1e-9:
                candidates.append((-weakest[place], [first, seconds[second], thirds[third]]))
    names = fitted.kinds.votes.models
    strongest = [
        Cycle(
            [names[one] for one in ring],
            *(one[ring, np.roll(ring, -1)].tolist() for one in (rate, cast)),
        )
        for _, ring in sorted(candidates)[:count]
    ]
    by_chance = _rings(met * _chance_of_beating(fitted, cast))
    return Cycles(round(_rings(met) / 2), round(_rings(beats)), by_chance, strongest)


def calibration(fitted: Fitted) -> list[Band]:
    kinds, games = fitted.kinds, fitted.kinds.games
    found = terms(games, fitted.fit.parameters)
    predicted = games.share - found.residual / games.weight
    actual = np.where(predicted < 0.5, 1 - games.share, games.share)
    predicted = np.maximum(predicted, 1 - predicted)
    band = np.minimum((predicted - 0.5) / BAND, 0.5 / BAND - 1).astype(int)

    def mean(values: Floats | None, place: int) -> Any:
        inside = band == place
        return (
            None if values is None else float(np.average(values[inside], 0, games.weight[inside]))
        )

    ties = None
    if games.tied is not None and found.tie_residual is not None:
        ties = games.tied - found.tie_residual / games.weight
    return [
        Band(
            round(0.5 + place * BAND, 2),
            round(0.5 + (place + 1) * BAND, 2),
            int(kinds.count[band == place].sum()),
            *(mean(values, place) for values in (predicted, actual, ties, games.tied)),
        )
        for place in np.unique(band).tolist()
    ]


def _rings(links: Floats) -> float:
    """The sum, over all ways round three models, of the product of the three links."""
    return float(np.sum(links @ links * links.T) / 3)


def _chance_of_beating(fitted: Fitted, cast: Floats) -> Floats:
    """That each model wins more than half of its votes against each other, by the normal curve."""
    games = fitted.kinds.games
    residual = terms(games, fitted.fit.parameters).residual / games.weight
    lead = games.per_pair(fitted.kinds.count * (games.share - residual - 0.5))
    spread = np.sqrt(np.average(residual**2, weights=fitted.kinds.count) * cast)
    # A lead comes in steps of half a win.
    return np.asarray(ndtr((lead - lead.T - 0.25) / np.maximum(spread, 1e-9)))
