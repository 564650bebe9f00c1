"""Bradley-Terry ratings with their intervals and ranks."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ratings.arrays import Column, Floats, Ints
from ratings.bootstrap import count_clusters
from ratings.errors import InvalidVotes
from ratings.likelihood import Games, fit
from ratings.ranks import find_groups, rank_ranges, ranks
from ratings.results import BASE_RATING, POINTS_PER_LOGIT, BradleyTerry, Effect
from ratings.uncertainty import LEVEL, measure_uncertainty
from ratings.votes import Votes, check_rounds, encode_votes

# With fewer prompts or voters than this, their spread cannot be measured.
MIN_CLUSTERS = 5
# A model is provisional below this many votes, or this many effective prompts or voters.
SETTLED_VOTES = 30
SETTLED_CLUSTERS = 3


def bradley_terry(
    model_a: Column,
    model_b: Column,
    winner: Column,
    prompt: Column | None = None,
    voter: Column | None = None,
    features: ArrayLike | None = None,
    rounds: int = 1000,
    seed: int = 0,
    *,
    weight: Column | None = None,
    share_a: Column | None = None,
    anchor: Hashable | None = None,
) -> BradleyTerry:
    """Rate models on the Elo scale, with 95% intervals that resample prompts and voters.

    `winner` holds "model_a", "model_b", "tie" or "both_bad"; the last two are half a win each.
    `features` has a row per vote of numbers, measured as side A against side B, to hold equal.
    Ratings have a mean of 1000 in each group, unless the model named as `anchor` is put there.
    """
    votes = encode_votes(
        model_a, model_b, winner,
        prompt=prompt, voter=voter, features=features, weight=weight, share_a=share_a,
    )  # fmt: skip
    return rate_strengths(votes, rounds, seed, anchor)


def rate_strengths(
    votes: Votes, rounds: int, seed: int, anchor: Hashable | None = None
) -> BradleyTerry:
    check_rounds(rounds, seed)
    if anchor is not None and anchor not in votes.models:
        raise InvalidVotes(f"The anchor {anchor!r} is in none of the votes.")
    if not len(votes):
        return _no_ratings(rounds)

    games = Games.of(votes).pooled()
    parameters, wins, models = fit(games), games.wins(), games.models
    group = find_groups(wins)
    reference = _reference(
        group, games.size, None if anchor is None else votes.models.index(anchor)
    )
    points = POINTS_PER_LOGIT * reference @ parameters

    sizes = {name: count_clusters(cluster) for name, cluster in votes.clusters.items()}
    too_few = {name: size for name, size in sizes.items() if size < MIN_CLUSTERS}
    one_sided = (wins.sum(axis=1) == 0) | (wins.sum(axis=0) == 0)
    result = BradleyTerry(
        models=votes.models,
        rating=BASE_RATING + points[:models],
        lower=None,
        upper=None,
        group=group,
        rank=ranks(points[:models], group),
        rank_best=None,
        rank_worst=None,
        provisional=one_sided | (votes.counts() < SETTLED_VOTES) | bool(too_few),
        effects=[Effect(effect, None, None) for effect in points[models:].tolist()],
        conditional_on=too_few,
    )
    if not rounds:
        return result

    groupings = [name for name in sizes if name not in too_few]
    found = measure_uncertainty(votes, games, parameters, reference, groupings, rounds, seed)
    lower, upper = POINTS_PER_LOGIT * found.lower, POINTS_PER_LOGIT * found.upper
    best, worst = rank_ranges(found.p_better, group, LEVEL)
    narrow_base = np.any([each < SETTLED_CLUSTERS for each in found.clusters.values()], axis=0)
    return replace(
        result,
        lower=BASE_RATING + lower[:models],
        upper=BASE_RATING + upper[:models],
        rank_best=best,
        rank_worst=worst,
        provisional=result.provisional | narrow_base,
        effects=[Effect(*row) for row in np.column_stack([points, lower, upper])[models:].tolist()],
        clusters=groupings or ["vote"],
    )


def _reference(group: Ints, size: int, anchor: int | None) -> Floats:
    """The matrix that measures each model from its group's mean, or from the anchor."""
    models = len(group)
    together = group[:, None] == group
    origin = together / together.sum(axis=1, keepdims=True)
    if anchor is not None:
        origin[together[anchor]] = np.arange(models) == anchor
    matrix = np.eye(size)
    matrix[:models, :models] -= origin
    return matrix


def _no_ratings(rounds: int) -> BradleyTerry:
    points, places = np.empty(0), np.empty(0, np.intp)
    bound, place = (points, places) if rounds else (None, None)
    return BradleyTerry([], points, bound, bound, places, places, place, place, np.empty(0, bool))
