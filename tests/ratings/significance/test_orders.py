import numpy as np
import pytest
from scipy import stats

from ratings.significance.orders import permutation_test, sharded_test


def with_gaps(gaps):
    return sharded_test([[gap - 100, -99, -101] for gap in gaps])


def test_the_sharded_test_is_a_one_sided_t_test_on_the_sample_deviation():
    found = with_gaps(gaps := [2, 1, 3, -1, 2.5])

    assert (round(found.t, 4), round(found.p, 4)) == (2.1213, 0.0506)
    assert found.p == pytest.approx(stats.ttest_1samp(gaps, 0, alternative="greater").pvalue)
    assert found.gaps == gaps


def test_a_tiny_p_does_not_underflow():
    found = with_gaps(20 / 7 + np.tile([1, -1], 25))

    assert found.t == pytest.approx(20)
    assert found.p == pytest.approx(1.6e-25, rel=0.02, abs=0)


@pytest.mark.parametrize("gaps", [[0, 0, 0], [3, 3, 3], [1e-9, 2e-9, 3e-9]])
def test_equal_gaps_and_rounding_noise_leave_it_undefined(gaps):
    assert with_gaps(gaps).p is None


@pytest.mark.parametrize(
    ("shuffles", "p"),
    [([-11] * 100, 0.0099), ([-11] * 96 + [-10, -10, -9, -9], 0.0495), ([-10 - 1e-9] * 100, 1)],
)
def test_the_permutation_test_counts_the_published_order_and_ties(shuffles, p):
    assert round(permutation_test([-10, *shuffles]).p, 4) == p
