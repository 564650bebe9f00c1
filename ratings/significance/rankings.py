"""How well a metric orders systems."""

import numpy as np

from ratings.significance.scores import InvalidScores, Scores, line_up, present


def pairwise_accuracy(human: Scores, metric: Scores) -> float:
    """The share of pairs of systems that the metric orders as people do.

    Higher is better on both sides, a tie agrees only with a tie, and a system that lacks either
    score is left out. Give the systems of one test set.
    """
    sides, _ = line_up([human, metric], None, None)
    shared = present(sides[0]) & present(sides[1])
    first, second = np.triu_indices(np.count_nonzero(shared), 1)
    if not len(first):
        raise InvalidScores("Give at least 2 systems that have both scores.")
    by_people, by_metric = (np.sign(one[shared][first] - one[shared][second]) for one in sides)
    return float(np.mean(by_people == by_metric))
