"""Online Elo, which takes votes one at a time and so depends on their order."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import expit, stdtrit

from ratings.arrays import Column, Floats, Ints
from ratings.errors import InvalidVotes
from ratings.results import BASE_RATING, POINTS_PER_LOGIT, Ratings
from ratings.uncertainty import LEVEL
from ratings.votes import Votes, check_rounds, encode_votes

DEFAULT_K = 4
DEFAULT_ROUNDS = 100
# Bounds the memory that the bootstrap's weights take.
WEIGHTS_AT_ONCE = 1_000_000


def elo(
    model_a: Column,
    model_b: Column,
    winner: Column,
    k: float = DEFAULT_K,
    rounds: int = DEFAULT_ROUNDS,
    seed: int = 0,
    *,
    weight: Column | None = None,
    share_a: Column | None = None,
) -> Ratings:
    """Elo ratings from a start of 1000, after the votes in the order given.

    The 95% interval replays the same order with a Poisson weight on each vote.
    """
    votes = encode_votes(model_a, model_b, winner, weight=weight, share_a=share_a)
    return rate_online(votes, k, rounds, seed)


def rate_online(votes: Votes, k: float, rounds: int, seed: int) -> Ratings:
    check_rounds(rounds, seed)
    if not 0 < k < math.inf:
        raise InvalidVotes(f"k is {k}; it must be above 0.")
    steps = votes.weight * (k / POINTS_PER_LOGIT)
    rating = BASE_RATING + POINTS_PER_LOGIT * _play(votes, steps)
    if not rounds:
        return Ratings(votes.models, rating, None, None)
    error = POINTS_PER_LOGIT * _replay(votes, steps, rounds, seed).std(axis=1, ddof=1)
    half_width = error * stdtrit(rounds - 1, (1 + LEVEL) / 2)
    return Ratings(votes.models, rating, rating - half_width, rating + half_width)


def _play(votes: Votes, steps: Floats) -> Floats:
    logits = [0.0] * len(votes.models)
    columns = votes.a.tolist(), votes.b.tolist(), votes.share.tolist(), steps.tolist()
    for a, b, share, step in zip(*columns, strict=True):
        # The logistic function by way of tanh, which cannot overflow.
        change = step * (share - 0.5 - 0.5 * math.tanh((logits[a] - logits[b]) / 2))
        logits[a] += change
        logits[b] -= change
    return np.array(logits)


def _replay(votes: Votes, steps: Floats, rounds: int, seed: int) -> Floats:
    """Play all rounds side by side; returns logits, as models by rounds."""
    rng = np.random.default_rng(seed)
    logits = np.zeros((len(votes.models), rounds))
    chunk = max(1, WEIGHTS_AT_ONCE // rounds)
    for start in range(0, len(votes), chunk):
        part = slice(start, start + chunk)
        waves = _waves(votes.a[part], votes.b[part], len(logits))
        order = np.argsort(waves, kind="stable")
        weighted = (rng.poisson(1, (len(waves), rounds)) * steps[part, None])[order]
        a, b, share = votes.a[part][order], votes.b[part][order], votes.share[part][order, None]
        for low, high in pairwise(np.cumsum(np.bincount(waves)).tolist()):
            left, right = a[low:high], b[low:high]
            change = weighted[low:high] * (share[low:high] - expit(logits[left] - logits[right]))
            logits[left] += change
            logits[right] -= change
    return logits


def _waves(a: Ints, b: Ints, models: int) -> Ints:
    """Number votes from 1 so that those in one wave share no model and can be played at once."""
    latest, waves = [0] * models, []
    for left, right in zip(a.tolist(), b.tolist(), strict=True):
        latest[left] = latest[right] = wave = max(latest[left], latest[right]) + 1
        waves.append(wave)
    return np.array(waves)
