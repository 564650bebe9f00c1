"""How well a metric orders systems."""

import numpy as np

from ratings.significance.scores import InvalidScores, Labels, Scores, line_up, present


def pairwise_accuracy(human: Scores, metric: Scores, test_set: Labels | None = None) -> float:
    """The share of pairs of systems that the metric orders as people do.

    Higher is better on both sides, a tie agrees only with a tie, and a system that lacks either
    score is left out. With `test_set`, systems are paired only within one, and the pairs pooled.
    """
    sides, sets = line_up([human, metric], test_set, None)
    shared = present(sides[0]) & present(sides[1])
    first, second = np.triu_indices(int(shared.sum()), 1)
    if sets is not None:
        together = sets[shared][first] == sets[shared][second]
        first, second = first[together], second[together]
    if not len(first):
        raise InvalidScores("Give at least 2 systems of one test set that have both scores.")
    by_people, by_metric = (np.sign(one[shared][first] - one[shared][second]) for one in sides)
    return float(np.mean(by_people == by_metric))
