from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from ratings.schedule import LEAN_ALLOWED, goes_left, lay_out, round_robin

SIZES = list(product([1, 2, 3, 5, 6, 10, 12, 15, 31], [2, 3, 4, 5, 6, 7]))


@pytest.mark.parametrize("models", range(2, 12))
def test_a_round_robin_has_every_pair_once_and_no_model_twice_in_a_round(models):
    pairs = round_robin(models)

    assert sorted(pairs) == list(combinations(range(models), 2))
    for one_round in np.reshape(pairs, (-1, 2 * (models // 2))):
        assert len(set(one_round)) == len(one_round)


def test_each_prompt_meets_each_pair_once():
    for prompts, models in SIZES:
        every = [(one, *pair) for one in range(prompts) for pair in combinations(range(models), 2)]

        assert sorted(lay_out(prompts, models)) == every


def test_prompts_and_pairs_are_balanced_wherever_a_study_stops():
    for prompts, models in SIZES:
        by_prompt = Counter(dict.fromkeys(range(prompts), 0))
        by_pair = Counter(dict.fromkeys(combinations(range(models), 2), 0))
        for prompt, a, b in lay_out(prompts, models):
            by_prompt[prompt] += 1
            by_pair[a, b] += 1

            assert max(by_prompt.values()) - min(by_prompt.values()) <= 1
            assert max(by_pair.values()) - min(by_pair.values()) <= 1


def test_no_prompts_give_no_work():
    assert list(lay_out(0, 3)) == []


def test_an_item_is_shown_the_other_way_round_next_whatever_its_pair_did():
    rng = np.random.default_rng(0)

    assert (goes_left(1, -5, rng), goes_left(-1, 5, rng)) == (False, True)


def test_sides_stay_level_without_strictly_alternating():
    rng, leans = np.random.default_rng(0), [0]
    for _ in range(500):
        leans.append(leans[-1] + (1 if goes_left(0, leans[-1], rng) else -1))

    assert (min(leans), max(leans)) == (-LEAN_ALLOWED, LEAN_ALLOWED)
