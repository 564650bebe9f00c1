import numpy as np
import pytest

from ratings.significance import InvalidScores, adjust, all_pairs, compare
from tests.ratings.significance.samples import pooled, ratio


@pytest.mark.parametrize(
    ("raw", "bonferroni", "holm"),
    [
        ([0.01, 0.04, 0.03, 0.005], [0.04, 0.16, 0.12, 0.02], [0.03, 0.06, 0.06, 0.02]),
        ([0.01, 0.015, 0.02, 0.04], [0.04, 0.06, 0.08, 0.16], [0.04, 0.045, 0.045, 0.045]),
        ([0.0025] * 20, [0.05] * 20, [0.05] * 20),
        ([0.6, 0.7], [1, 1], [1, 1]),
        ([], [], []),
    ],
)
def test_corrections_keep_the_order_of_the_p_values(raw, bonferroni, holm):
    assert adjust(raw) == pytest.approx(holm)
    assert adjust(raw, "bonferroni") == pytest.approx(bonferroni)
    assert adjust(raw, "none") == raw


@pytest.mark.parametrize(("method", "rate"), [("none", 0.642), ("holm", 0.049)])
def test_twenty_true_nulls_raise_a_false_alarm_unless_corrected(method, rate):
    families = np.random.default_rng(0).random((3000, 20))

    assert np.mean([min(adjust(p, method)) < 0.05 for p in families]) == pytest.approx(
        rate, abs=0.02
    )


@pytest.mark.parametrize(("p", "method"), [([1.5], "holm"), ([None], "holm"), ([0.1], "fdr")])
def test_unknown_corrections_and_impossible_p_values_are_refused(p, method):
    with pytest.raises(InvalidScores):
        adjust(p, method)


def test_only_pairs_that_were_tested_count_towards_the_correction():
    scores = {"a": dict.fromkeys(range(8), 1), "b": dict.fromkeys(range(8), 0), "c": {0: 1}}

    pairs = all_pairs(scores | {"apart": {99: 1}})

    assert [(pair.a, pair.b, pair.p_adjusted) for pair in pairs] == [
        ("a", "b", pytest.approx(1 / 128)),
        ("a", "c", None),
        ("b", "c", None),
    ]


def test_shared_resamples_give_each_pair_what_it_would_get_alone():
    rng = np.random.default_rng(1)
    scores = {name: pooled(rng, 60) for name in "abcd"}
    scores["b"][:7] = np.nan
    options = {"cluster": np.arange(60) // 2, "metric": ratio, "rounds": 500}

    for pair in all_pairs(scores, **options):
        assert pair.paired == compare(scores[pair.a], scores[pair.b], **options)


def test_a_large_lead_survives_more_pairs_than_there_are_rounds():
    rng = np.random.default_rng(2)
    scores = {str(i): pooled(rng, 150, 0.5 if i else 0.7) for i in range(20)}

    pairs = all_pairs(scores, metric=ratio, rounds=150)

    assert [pair.a for pair in pairs if pair.p_adjusted < 0.05] == ["0"] * 19
