import numpy as np
import pytest
from scipy import stats

from ratings.significance import InvalidScores, estimate


def marks(right, items):
    return [1] * right + [0] * (items - right)


def ends(result):
    return result.lower, result.upper


@pytest.mark.parametrize(
    ("right", "items", "normal", "wilson"),
    [
        (60, 100, (0.5040, 0.6960), (0.5020, 0.6906)),
        (65, 100, (0.5565, 0.7435), (0.5525, 0.7364)),
        (2500, 10_000, (0.2415, 0.2585), (0.2416, 0.2586)),
        (0, 20, (0, 0), (0, 0.1611)),
        (20, 20, (1, 1), (0.8389, 1)),
    ],
)
def test_accuracy_gets_wilsons_interval_unless_the_normal_is_asked(right, items, normal, wilson):
    assert ends(estimate(marks(right, items))) == pytest.approx(wilson, abs=5e-5)
    assert ends(estimate(marks(right, items), method="normal")) == pytest.approx(normal, abs=5e-5)


def test_the_bootstrap_of_sixty_in_a_hundred():
    result = estimate(marks(60, 100), method="bootstrap")

    assert ends(result) == pytest.approx((0.50, 0.69), abs=0.0101)
    assert result.standard_error == pytest.approx(0.049, abs=0.001)


def test_ten_clusters_of_identical_scores_count_as_ten_items():
    scores, cluster = marks(60, 100), np.arange(100) // 10

    assert estimate(scores, method="normal").standard_error == pytest.approx(0.0490, abs=5e-5)
    assert estimate(scores, cluster, method="normal").standard_error == pytest.approx(
        0.1549, abs=5e-5
    )
    assert ends(estimate(scores, cluster, method="bootstrap")) == pytest.approx((0.3, 0.9))
    assert estimate(scores, cluster).lower < estimate(marks(6, 10)).lower
    assert "only 10 clusters" in estimate(scores, cluster).warnings[0]


def test_the_bounded_interval_is_clopper_and_pearsons_on_scores_at_the_ends():
    exact = stats.binomtest(7, 20).proportion_ci()

    result = estimate([10] * 7 + [0] * 13, bounds=(0, 10))

    assert ends(result) == pytest.approx((10 * exact.low, 10 * exact.high))


@pytest.mark.parametrize("cluster", [None, [1, 1, 2, 2, 3, 3]])
def test_equal_scores_never_get_an_interval_of_no_width(cluster):
    assert ends(estimate([0.7] * 6, cluster)) == (None, None)
    assert estimate([0.7] * 6, cluster, bounds=(0, 1)).lower < 0.5
    assert estimate([1] * 6, cluster).lower < 0.7


def test_zeros_out_of_a_hundred_are_not_taken_for_right_or_wrong():
    assert estimate([0] * 10, bounds=(0, 100)).upper > 25


def test_the_interval_reaches_further_towards_a_long_tail():
    scores = np.random.default_rng(0).exponential(size=20)
    student = stats.ttest_1samp(scores, 0).confidence_interval()

    result = estimate(scores)

    assert result.lower == pytest.approx(student.low)
    assert result.upper > student.high + 0.01


@pytest.mark.parametrize(("scores", "cluster"), [([1, None], None), ([1, 0], ["a", "a"])])
def test_one_item_or_one_cluster_gets_no_interval(scores, cluster):
    assert ends(estimate(scores, cluster)) == (None, None)


@pytest.mark.parametrize("items", [2, 7, 45, 301])
def test_resampled_means_have_the_spread_that_theory_gives(items):
    scores = np.random.default_rng(0).random(items)

    error = estimate(scores, method="bootstrap").standard_error

    assert error == pytest.approx(scores.std() / items**0.5, rel=0.025)


@pytest.mark.parametrize(
    ("scores", "options", "cure"),
    [
        ([None], {}, "at least one"),
        ([0.5, 1], {"method": "wilson"}, "0 or 1"),
        ([0, 1], {"method": "bca"}, "Choose from"),
        ([0, 11], {"bounds": (0, 10)}, "Widen"),
        ([0, 1], {"bounds": (1, 0)}, "lowest, highest"),
        ([0, 1], {"rounds": 0}, "Set rounds"),
        ([0, 1], {"seed": -1}, "Set seed"),
        ([0, np.inf], {}, "Use None"),
        (["good", "bad"], {}, "list of numbers"),
        ([[1, 2], [3, 4]], {}, "metric"),
        ([0, 1], {"cluster": ["a"]}, "differ in length"),
        ({"x": 1}, {"cluster": ["a"]}, "all as mappings"),
        ({1: 1}, {"cluster": {"1": "a"}}, "same ids"),
    ],
)
def test_bad_input_is_refused_with_the_cure(scores, options, cure):
    with pytest.raises(InvalidScores, match=cure):
        estimate(scores, **options)
