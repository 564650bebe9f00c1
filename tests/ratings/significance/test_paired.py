import json
import tracemalloc
from dataclasses import asdict
from itertools import product

import numpy as np
import pytest
from scipy import stats

from ratings.significance import InvalidScores, Overlap, compare
from ratings.significance.hypotheses import mcnemar, wilcoxon
from ratings.significance.intervals import sign_interval
from ratings.significance.resampling import Resampler
from ratings.significance.units import Units
from tests.ratings.significance.samples import outcomes

X, Y = np.array([list("0010011111"), list("0000100111")], dtype=float)
GRADED = [78, 64, 91, 55, 83, 70, 62, 88], [71, 66, 80, 50, 74, 69, 65, 76]


@pytest.mark.parametrize(
    ("counts", "bootstrap", "interval", "exact"),
    [
        ((3, 3, 1, 3), 0.2136, (-0.2, 0.6), (0.3125, 0.625)),
        ((50, 10, 5, 35), 0.1201, (-0.02, 0.13), (0.1509, 0.3018)),
        ((3, 3, 0, 4), 0.0473, (0, 0.6), (0.125, 0.25)),
        ((50, 5, 0, 45), 0.0282, (0.01, 0.10), (0.03125, 0.0625)),
    ],
)
def test_mcnemar_decides_right_or_wrong_scores(counts, bootstrap, interval, exact):
    paired = compare(*outcomes(*counts), rounds=100_000)
    resampled = paired.tests["bootstrap"]

    assert paired.chosen == "mcnemar"
    assert (paired.tests["mcnemar"].p_one_sided, paired.p) == pytest.approx(exact, abs=5e-5)
    assert resampled.p_one_sided == pytest.approx(bootstrap, abs=0.004)
    assert resampled.p == 2 * resampled.p_one_sided
    assert (resampled.lower, resampled.upper) == pytest.approx(interval, abs=0.0101)


def test_resamples_that_tie_with_twice_the_gap_count_against_it():
    draws = Resampler(100_000, 0).means(X - Y, Units(10, 10))

    assert compare(X, Y, rounds=100_000).tests["bootstrap"].p_one_sided == pytest.approx(
        np.mean(draws > 0.35), abs=2e-5
    )
    assert np.mean(draws > 0.45) == pytest.approx(0.0913, abs=0.004)
    assert np.mean(draws < 0.05) == pytest.approx(0.2122, abs=0.004)


def test_a_result_carries_the_seed_and_rounds_that_repeat_it():
    paired = compare(*GRADED, rounds=500, seed=3)

    assert compare(*GRADED, rounds=paired.rounds, seed=paired.seed) == paired
    assert compare(*GRADED, rounds=500).tests["bootstrap"] != paired.tests["bootstrap"]


@pytest.mark.parametrize(("items", "is_warned"), [(50, True), (51, False)])
def test_a_t_test_on_fifty_items_or_fewer_is_warned_of(items, is_warned):
    paired = compare(np.linspace(1, 2, items), np.zeros(items))

    assert (paired.chosen, bool(paired.warnings)) == ("t", is_warned)


def test_the_other_tests_on_ten_right_or_wrong_items():
    t, ranks = (compare(X, Y).tests[name] for name in ("t", "wilcoxon"))

    assert (t.statistic, t.p, t.p_one_sided) == pytest.approx((1, 0.3434, 0.1717), abs=5e-5)
    assert (ranks.statistic, ranks.p) == pytest.approx((2.5, 0.625))
    assert wilcoxon(X - Y, 0, exact_up_to=0).p == pytest.approx(0.3173, abs=5e-5)
    assert mcnemar(3, 1, exact=False).p == pytest.approx(0.6171, abs=5e-5)


def test_the_smallest_p_is_not_the_one_picked():
    paired = compare(*GRADED)
    t = paired.tests["t"]

    assert (t.statistic, t.p) == pytest.approx((2.4460, 0.0444), abs=5e-5)
    assert (paired.tests["wilcoxon"].statistic, paired.p) == pytest.approx((5, 0.0781), abs=5e-5)
    assert paired.tests["mcnemar"] is None
    assert paired.lower <= 0


@pytest.mark.parametrize(
    ("counts", "jaccard", "p"),
    [((250, 0, 20, 730), 0.926, 1.9e-6), ((100, 150, 170, 580), 0.238, 0.288)],
)
def test_one_gap_means_more_when_the_models_overlap(counts, jaccard, p):
    paired = compare(*outcomes(*counts))

    assert paired.overlap == Overlap(*counts, pytest.approx(jaccard, abs=5e-4))
    assert paired.p == pytest.approx(p, rel=0.005)


def test_rounding_in_floats_breaks_no_ties():
    base = np.arange(10) / 10
    shifted, whole = compare(base + X / 10, base + Y / 10), compare(X, Y)

    for name in ("bootstrap", "t", "wilcoxon"):
        assert shifted.tests[name].p == pytest.approx(whole.tests[name].p)


@pytest.mark.parametrize("scores", [X, GRADED[0], [0, 0], [2.5, 2.5]])
def test_identical_scores_give_a_p_of_one(scores):
    assert {test.p for test in compare(scores, scores).tests.values() if test} == {1}


@pytest.mark.parametrize("items", [30, 400])
def test_graded_scores_agree_with_scipy(items):
    a, b = np.random.default_rng(1).normal(size=(2, items))
    paired, student = compare(a, b), stats.ttest_rel(a, b)

    assert (paired.chosen, paired.p) == ("t", pytest.approx(student.pvalue))
    assert (paired.lower, paired.upper) == pytest.approx(tuple(student.confidence_interval()))
    assert paired.tests["wilcoxon"].p == pytest.approx(stats.wilcoxon(a, b).pvalue)


def test_tied_ranks_agree_with_counting_every_pattern_of_signs():
    gaps = np.array([1, 1, -1, 2, 2, 3, -3, 3])
    ranks = stats.rankdata(abs(gaps))
    sums = np.array(list(product([0, 1], repeat=8))) @ ranks

    assert wilcoxon(gaps, 0).p_one_sided == pytest.approx(np.mean(sums >= ranks[gaps > 0].sum()))


def test_gaps_of_one_size_are_only_counted():
    paired = compare([5] * 12 + [3] * 4, [4] * 16)

    assert paired.tests["t"].p < 0.05
    assert paired.p == pytest.approx(stats.binomtest(12, 16).pvalue)


def test_the_interval_excludes_zero_exactly_when_mcnemar_rejects():
    for wins, losses in product(range(21), repeat=2):
        lower, upper = sign_interval(wins, losses, 40)

        assert -1 <= lower < upper <= 1
        assert (lower > 0 or upper < 0) == (mcnemar(wins, losses).p < 0.05)


@pytest.mark.parametrize(("win", "loss"), [(0.1, 0.01), (0.3, 0.2), (0.5, 0), (0.8, 0.1)])
def test_that_interval_covers_the_true_gap(win, loss):
    counts = [(w, x, 30 - w - x) for w in range(31) for x in range(31 - w)]
    ends = np.array([sign_interval(w, x, 30) for w, x, _ in counts])
    chances = stats.multinomial.pmf(counts, 30, [win, loss, 1 - win - loss])

    assert chances[(ends[:, 0] <= win - loss) & (win - loss <= ends[:, 1])].sum() > 0.95


def test_copying_items_within_clusters_adds_no_evidence():
    a, b = outcomes(10, 12, 5, 3)
    once = compare(a, b)

    copied = compare(a.repeat(8), b.repeat(8), np.arange(240) // 8)

    assert copied.tests["mcnemar"] is None
    assert (copied.clusters, copied.lower) == (30, pytest.approx(once.lower))
    for name in ("bootstrap", "t", "wilcoxon"):
        assert copied.tests[name].p == pytest.approx(once.tests[name].p)


def test_one_huge_cluster_does_not_settle_the_matter():
    rng, cluster = np.random.default_rng(2), np.maximum(np.arange(530) - 499, 0)
    a, b = rng.normal(size=(2, 530))

    paired = compare(a + (cluster == 0), b, cluster)

    assert paired.p > 0.2
    assert "so unequal" in paired.warnings[0]


def test_unlabelled_items_are_clusters_of_their_own():
    assert compare(X, Y, [None, None, "", "", np.nan, np.nan, 0, 0, "s", "s"]).clusters == 8
    assert compare(X, Y, range(10)).chosen == "mcnemar"


def test_mappings_are_joined_on_the_id_and_samples_averaged():
    a = {"p": [1, 0, None], "q": 1, "r": 0, "s": 1}
    b = {"t": 1, "q": 0.25, "p": 0.25, "s": None}

    paired = compare(a, b, {"p": "story", "q": "story"})

    assert (paired.items, paired.only_a, paired.only_b, paired.clusters) == (2, 2, 1, 1)
    assert (paired.difference, paired.chosen, paired.p) == (0.5, None, None)


def test_models_with_nothing_in_common_are_refused():
    with pytest.raises(InvalidScores, match="same prompts"):
        compare([1, None], [None, 1])


def test_only_the_deciding_test_is_run_on_request():
    tests = compare(X, Y, all_tests=False).tests

    assert tests == {"bootstrap": None, "t": None, "wilcoxon": None, "mcnemar": mcnemar(3, 1)}


def test_a_few_large_gaps_one_way_are_warned_of():
    gaps = np.random.default_rng(3).normal(size=200)

    assert not compare(gaps, 0 * gaps).warnings
    assert "large gaps" in compare(gaps + 30 * (np.arange(200) < 2), 0 * gaps).warnings[0]


def test_a_lead_is_discounted_only_for_the_model_with_the_large_losses():
    losses = -stats.expon.ppf((np.arange(25) + 0.5) / 25)
    ahead, behind, zeros = losses + 1.45, losses + 0.5, np.zeros(25)

    paired = compare(ahead, zeros)

    assert stats.ttest_1samp(ahead, 0).pvalue < 0.05 < paired.p
    assert "lopsided" in paired.why
    assert compare(zeros, ahead).p == pytest.approx(paired.p)
    assert compare(behind, zeros).p == pytest.approx(stats.ttest_1samp(behind, 0).pvalue)


def test_a_lopsided_gap_at_the_end_of_its_interval_has_a_p_of_five_percent():
    gaps, zeros = 3 - stats.expon.ppf((np.arange(30) + 0.5) / 30), np.zeros(30)
    paired = compare(gaps, zeros)

    assert "lopsided" in paired.why
    for end in (paired.lower, paired.upper):
        assert compare(gaps - end, zeros).p == pytest.approx(0.05)


def test_exponential_gaps_raise_fewer_false_alarms_than_with_the_plain_t():
    samples, zeros = np.random.default_rng(7).exponential(size=(2500, 20)) - 1, np.zeros(20)

    picked = np.mean([compare(gaps, zeros, all_tests=False).p < 0.05 for gaps in samples])

    assert picked < 0.06 < np.mean(stats.ttest_1samp(samples, 0, axis=1).pvalue < 0.05)


def test_an_overwhelming_lead_still_has_a_p_above_zero():
    tests = compare([1] * 5000, [0] * 5000).tests

    assert tests.pop("t") is None  # the gaps never vary
    assert all(0 < test.p < 0.001 for test in tests.values())


def test_any_small_sample_gives_strict_json_and_an_interval_that_fits_its_test():
    rng = np.random.default_rng(4)
    for _ in range(300):
        items = rng.integers(1, 25)
        a, b = rng.integers(rng.integers(1, 5), size=(2, items)) / rng.choice([1, 3])
        cluster = rng.integers(12, size=items) if rng.random() < 0.5 else None
        paired = compare(a + rng.choice([0, 0.1]), b, cluster, rounds=100)

        json.dumps(asdict(paired), allow_nan=False)
        assert "np." not in repr(paired)
        if paired.p is not None and paired.p >= 0.05:
            assert paired.lower <= 0 <= paired.upper


def test_resampling_holds_only_a_few_rounds_in_memory():
    a, b = np.random.default_rng(5).random((2, 2000))
    tracemalloc.start()
    compare(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 5e6
