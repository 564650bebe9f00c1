import numpy as np
import pytest
from scipy import stats

from ratings.significance import (
    InvalidScores,
    compare,
    detectable_gap,
    items_needed,
    margin_size,
    paired_size,
    unpaired_size,
)
from tests.ratings.significance.samples import outcomes, pooled, ratio


def test_the_textbook_sizes():
    assert unpaired_size(0.6, 0.65) == 1471
    assert [paired_size(0.05, share) for share in (0.1, 0.2, 0.3)] == [312, 626, 940]
    assert margin_size(0.6, 0.05) == 369


def test_the_exact_test_has_the_promised_power_at_the_size_given():
    items = items_needed(compare(*outcomes(40, 10, 10, 40)), 0.05)
    differing = np.arange(items + 1)
    enough = stats.binom.isf(0.025, differing, 0.5)

    power = stats.binom.pmf(differing, items, 0.2) @ stats.binom.sf(enough, differing, 0.625)

    assert power == pytest.approx(0.8, abs=0.01)


def test_half_a_standard_deviation_takes_34_graded_items():
    gaps = stats.zscore(np.arange(100), ddof=1)

    assert items_needed(compare(gaps, 0 * gaps), 0.5) == 34


def test_copies_within_clusters_multiply_the_items_needed():
    a, b = np.random.default_rng(0).random((2, 50))

    copied = compare(a.repeat(4), b.repeat(4), np.arange(200) // 4)

    assert items_needed(copied, 0.1) == 4 * items_needed(compare(a, b), 0.1)


def test_the_detectable_gap_needs_about_the_items_at_hand():
    rng = np.random.default_rng(1)
    for paired in (
        compare(*outcomes(80, 30, 20, 70)),
        compare(*rng.random((2, 200))),
        compare(pooled(rng, 200), pooled(rng, 200), metric=ratio),
    ):
        assert items_needed(paired, detectable_gap(paired)) == pytest.approx(200, abs=1)


def test_models_that_never_differ_give_no_basis_for_a_size():
    paired = compare([1, 0] * 9, [1, 0] * 9)

    assert (items_needed(paired, 0.1), detectable_gap(paired)) == (None, None)


@pytest.mark.parametrize(
    ("size", "arguments"),
    [
        (unpaired_size, (0.6, 0.6)),
        (unpaired_size, (60, 65)),
        (paired_size, (0.2, 0.1)),
        (paired_size, (0.05, 0.1, 80)),
        (margin_size, (0.5, 0)),
    ],
)
def test_impossible_plans_are_refused(size, arguments):
    with pytest.raises(InvalidScores):
        size(*arguments)
