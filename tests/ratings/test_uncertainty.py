import numpy as np
import pytest

import ratings
from benchmarks.coverage import coverage
from ratings.ranks import rank_ranges
from ratings.results import POINTS_PER_LOGIT
from ratings.simulation import World
from tests.helpers import columns, record


def rate(rows, **options):
    return ratings.bradley_terry(*columns(rows), **options)


def test_the_seed_alone_decides_the_intervals():
    votes = World().votes(500, seed=0)

    def lower(seed, disguise=0):
        clusters = votes.prompt + disguise, disguise - votes.voter
        return list(
            ratings.bradley_terry(votes.a, votes.b, votes.winner, *clusters, seed=seed).lower
        )

    assert lower(0) == lower(0) == lower(0, disguise=77)
    assert lower(0) != lower(1)


def test_independent_votes_get_the_textbook_width():
    result = rate(record("P", "Q", 3000, 3000))

    gap_error = POINTS_PER_LOGIT / np.sqrt(6000 * 0.25)
    assert result.upper - result.rating == pytest.approx([1.96 * gap_error / 2] * 2, rel=0.05)


def test_a_barely_measured_model_has_much_the_widest_interval():
    result = rate(record("P", "Q", 100, 100) + record("Q", "R", 1, 1))
    p, q, r = result.upper - result.lower

    assert r > 2.5 * max(p, q)
    assert 400 < result.lower[2] < result.rating[2] == pytest.approx(1000)


def test_three_straight_wins_prove_nothing_but_twenty_do():
    three, twenty = rate(record("P", "Q", 3, 0)), rate(record("P", "Q", 20, 0))

    assert three.lower[0] < 1000 < twenty.lower[0]
    assert (three.rank_worst[0], twenty.rank_worst[0]) == (2, 1)


def test_a_rout_is_not_mistaken_for_a_precise_measurement():
    result = rate(record("P", "Q", 5000, 0) + record("Q", "R", 5000, 0))

    assert (result.upper - result.lower > 300).all()


@pytest.mark.parametrize("grouping", ["prompt", "voter"])
def test_repeating_the_same_few_judgements_does_not_settle_them(grouping):
    rows = record("P", "Q", 600, 400)

    result = rate(rows, **{grouping: np.arange(1000) // 100})

    assert result.clusters == [grouping]
    assert result.lower[0] < 1000 < rate(rows).lower[0]


def test_one_voter_makes_a_board_conditional_and_provisional():
    result = rate(record("P", "Q", 60, 40), voter=["ann"] * 100, prompt=range(100))

    assert (result.conditional_on, result.clusters) == ({"voter": 1}, ["prompt"])
    assert result.provisional.all()


def test_a_model_seen_on_one_prompt_of_many_is_wide_and_provisional():
    rows = record("P", "Q", 50, 50) + record("Q", "R", 50, 50)

    result = rate(rows, prompt=[*range(100), *[0] * 100], anchor="Q")

    assert result.provisional[2]
    assert result.upper[2] - result.lower[2] > 500


def test_merging_many_clusters_keeps_their_effect():
    rows = record("P", "Q", 20_000, 20_000)

    alone, in_pairs = rate(rows), rate(rows, prompt=np.arange(40_000) // 2)

    assert in_pairs.upper[0] - 1000 == pytest.approx(
        np.sqrt(1.5) * (alone.upper[0] - 1000), rel=0.2
    )
    assert in_pairs.upper[0] - 1000 > 1.15 * (alone.upper[0] - 1000)


def test_intervals_hold_the_truth_where_per_vote_ones_do_not():
    world = World(models=8, prompts=25, voters=25, prompt_effect=0.8, voter_effect=0.5)

    assert 0.93 <= coverage(world, 2000, trials=80, clustered=True)[0] <= 0.985
    assert coverage(world, 2000, trials=80, clustered=False)[0] < 0.75


def test_equal_models_are_seldom_told_apart():
    world = World(models=12, spread=0)
    open_ranges = []
    for seed in range(60):
        votes = world.votes(1500, seed)
        result = ratings.bradley_terry(
            votes.a, votes.b, votes.winner, votes.prompt, votes.voter, rounds=200
        )
        open_ranges += list((result.rank_best == 1) & (result.rank_worst == 12))

    assert np.mean(open_ranges) >= 0.95


def test_rank_ranges_allow_for_the_number_of_rivals():
    p_better = np.full((4, 4), 0.5)
    p_better[3, :3] = 0.001, 0.02, 0.4  # 0.02 would pass alone, but not as the best of two

    best, worst = rank_ranges(p_better, np.zeros(4, int), 0.95)

    assert (list(best), list(worst)) == ([1, 1, 1, 2], [3, 4, 4, 4])
