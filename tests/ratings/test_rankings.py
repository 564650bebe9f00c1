"""The pairs of one ranking are not independent, and were on no sides."""

from itertools import combinations

import numpy as np
import pytest

from ratings import bradley_terry
from ratings.board import make_board
from ratings.scale import BASE_RATING, POINTS_PER_LOGIT
from ratings.votes import encode_votes

STRENGTHS = np.linspace(-0.7, 0.7, 8)


def ranked_pairs(seed, count=60):
    """Plackett-Luce rankings, whose pairs follow Bradley-Terry with the same strengths."""
    merits = STRENGTHS + np.random.default_rng(seed).gumbel(size=(count, len(STRENGTHS)))
    pairs = [
        (*pair, number)
        for number, merit in enumerate(merits)
        for pair in combinations(np.argsort(-merit).tolist(), 2)
    ]
    better, worse, ranking = map(list, zip(*pairs, strict=True))
    return better, worse, ["model_a"] * len(pairs), ranking


def coverage(together, runs=40):
    covered = []
    for seed in range(runs):
        *votes, ranking = ranked_pairs(seed)
        result = bradley_terry(*votes, ranking=ranking if together else None, rounds=200)
        truth = BASE_RATING + POINTS_PER_LOGIT * STRENGTHS[result.models]
        covered += list((result.lower <= truth) & (truth <= result.upper))
    return np.mean(covered)


def test_intervals_cover_only_if_a_rankings_pairs_are_resampled_together():
    assert 0.92 < coverage(together=True) < 0.99
    assert coverage(together=False) < 0.82


@pytest.mark.parametrize("cluster", ["auto", "vote", "prompt", "voter"])
def test_no_choice_of_clusters_divides_a_ranking(cluster):
    *votes, ranking = ranked_pairs(0)
    # Only some rankings name their prompt and voter.
    known = [number if number < 10 else None for number in ranking]

    def width(**columns):
        board = make_board(encode_votes(*votes, **columns), cluster=cluster)
        return np.mean([one.upper - one.lower for one in board.standings])

    assert width(prompt=known, voter=known, ranking=ranking) > 1.4 * width()


def test_rankings_neither_make_nor_dilute_a_sides_advantage():
    *ranked, ranking = ranked_pairs(0)
    shown = [[0, 1] * 200, [1, 0] * 200, ["model_a"] * 280 + ["model_b"] * 120]
    both = [one + other for one, other in zip(ranked, shown, strict=True)]

    mixed = bradley_terry(*both, ranking=ranking + [None] * 400, side=True)

    assert bradley_terry(*ranked, ranking=ranking, side=True).side is None
    assert mixed.side.points == pytest.approx(bradley_terry(*shown, side=True).side.points, abs=5)
