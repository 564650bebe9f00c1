"""Online Elo, which takes votes one at a time and so depends on their order."""

import math
from collections.abc import Iterator
from itertools import pairwise, repeat

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr, stdtrit

from ratings.arrays import Column, Floats, Ints, chunks
from ratings.errors import InvalidVotes
from ratings.results import Ratings
from ratings.scale import BASE_RATING, POINTS_PER_LOGIT
from ratings.uncertainty import LEVEL
from ratings.votes import SHARES, Votes, check_rounds, encode_votes

DEFAULT_K = 4
DEFAULT_ROUNDS = 100
# Few enough to stay in the processor's cache.
WEIGHTS_AT_ONCE = 100_000
LONGEST_STRETCH, STRETCHES_AT_ONCE = 1000, 256
_POISSON = np.searchsorted(pdtr(np.arange(12), 1), (np.arange(2**16) + 0.5) / 2**16).astype("f4")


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
    step = k / POINTS_PER_LOGIT
    rating = BASE_RATING + POINTS_PER_LOGIT * _play(votes, step)
    if not rounds:
        return Ratings(votes.models, rating, None, None)
    error = POINTS_PER_LOGIT * _replay(votes, step, rounds, seed).std(axis=1, ddof=1)
    # Ties between equals move nothing in any round, yet one other result would have.
    half_width = np.maximum(error, k / 2) * stdtrit(rounds - 1, (1 + LEVEL) / 2)
    return Ratings(votes.models, rating, rating - half_width, rating + half_width)


def _moves(votes: Votes, part: slice, step: float) -> tuple[Floats, Floats]:
    """In half logits, a vote moves side A by `result + pull * tanh(B - A)`.

    That is Elo's update with the logistic function written as tanh, which cannot overflow.
    """
    share = SHARES.take(votes.outcome[part]) if votes.given_share is None else votes.share[part]
    weight = np.ones(len(share)) if votes.given_weight is None else votes.given_weight[part]
    return (share - 0.5) * weight * (step / 2), weight * (step / 4)


def _play(votes: Votes, step: float) -> Floats:
    halves, tanh = [0.0] * len(votes.models), math.tanh
    for part in chunks(len(votes)):
        result, pull = _moves(votes, part, step)
        pulls = repeat(step / 4) if votes.given_weight is None else pull.tolist()
        columns = votes.a[part].tolist(), votes.b[part].tolist(), result.tolist(), pulls
        for a, b, change, scale in zip(*columns, strict=False):
            left, right = halves[a], halves[b]
            change += scale * tanh(right - left)
            halves[a], halves[b] = left + change, right - change
    return np.array([2 * half for half in halves])


def _replay(votes: Votes, step: float, rounds: int, seed: int) -> Floats:
    """Play all rounds side by side; returns logits, as models by rounds."""
    rng, halves = np.random.default_rng(seed), np.zeros((len(votes.models), rounds), np.float32)
    stretch = min(max(1, WEIGHTS_AT_ONCE // rounds), LONGEST_STRETCH)
    for part, waves in zip(chunks(len(votes), step=stretch), _waves(votes, stretch), strict=True):
        order = np.argsort(waves, kind="stable")
        a, b = (side[part][order].astype(np.intp) for side in (votes.a, votes.b))
        result, pull = (one[order, None].astype(np.float32) for one in _moves(votes, part, step))
        weights = poisson_weights(rng, order, rounds)
        results = weights * result
        weights *= pull
        for low, high in pairwise(np.cumsum(np.bincount(waves)).tolist()):
            on_a, on_b = a[low:high], b[low:high]
            left, right = halves.take(on_a, axis=0), halves.take(on_b, axis=0)
            change = np.tanh(right - left)
            change *= weights[low:high]
            change += results[low:high]
            left += change
            right -= change
            halves[on_a], halves[on_b] = left, right
    return 2 * halves.astype(np.float64)


def poisson_weights(rng: np.random.Generator, order: Ints, rounds: int) -> NDArray[np.float32]:
    """A row of Poisson(1) draws per vote, then put in this order. Looking 16 random bits up in
    a table of quantiles is many times faster than drawing each."""
    size = len(order) * rounds
    bits = rng.bit_generator.random_raw(-(-size // 4)).view(np.uint16)[:size]
    return _POISSON.take(bits.reshape(len(order), rounds).take(order, axis=0), mode="wrap")


def _waves(votes: Votes, stretch: int) -> Iterator[Ints]:
    """For each stretch of votes, number them from 1 so that those in one wave share no model and
    can be played at once. Many stretches are walked through in step."""
    models = len(votes.models)
    for part in chunks(len(votes), step=stretch * STRETCHES_AT_ONCE):
        size = part.stop - part.start
        starts = np.arange(0, size, stretch)
        own = np.arange(len(starts)) * models
        a, b = (
            np.resize(side[part], (len(starts), min(stretch, size))).T + own
            for side in (votes.a, votes.b)
        )
        latest, waves = np.zeros(len(starts) * models, np.int16), np.empty(a.shape, np.int16)
        for left, right, wave in zip(a, b, waves, strict=True):
            wave[:] = latest[left] = latest[right] = np.maximum(latest[left], latest[right]) + 1
        yield from np.split(waves.T.ravel()[:size], starts[1:])
