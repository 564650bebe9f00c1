import numpy as np
import pytest
from scipy import stats

from ratings.significance import (
    InvalidScores,
    above_chance,
    majority_baseline,
    pairwise_accuracy,
    random_baseline,
)


def test_baselines_follow_each_items_options_and_the_commonest_key():
    assert random_baseline([4] * 4) == 0.25
    assert random_baseline([2, 10]) == pytest.approx(0.3)
    assert majority_baseline("ABBD") == 0.5


def test_32_in_100_is_not_clearly_above_one_in_four():
    assert above_chance(32, 100, 0.25) == pytest.approx(0.0693, abs=5e-5)
    assert above_chance(0, 100, 0.25) == 1


def test_pairwise_accuracy_counts_the_pairs_ordered_alike():
    assert pairwise_accuracy([80, 70, 60, 50], [0.9, 0.7, 0.8, 0.1]) == pytest.approx(5 / 6)


def test_without_ties_pairwise_accuracy_follows_from_kendalls_tau():
    human, metric = np.random.default_rng(0).random((2, 15))
    tau = stats.kendalltau(human, metric).statistic

    assert pairwise_accuracy(human, metric) == pytest.approx((tau + 1) / 2)


def test_systems_are_paired_within_a_test_set_and_the_pairs_pooled():
    human, metric = [80, 70, 60, 50, 2, 1], [0.9, 0.7, 0.8, 0.1, 5, 6]

    assert pairwise_accuracy(human, metric, ["de"] * 4 + ["zh"] * 2) == pytest.approx(5 / 7)


def test_a_tie_agrees_only_with_a_tie():
    assert pairwise_accuracy([1, 1, 2], [5, 5, 5]) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("call", "arguments"),
    [
        (random_baseline, ([4, 0],)),
        (majority_baseline, ([],)),
        (above_chance, (5, 4, 0.25)),
        (pairwise_accuracy, ([1, 2], [1, None])),
    ],
)
def test_impossible_counts_are_refused(call, arguments):
    with pytest.raises(InvalidScores):
        call(*arguments)
