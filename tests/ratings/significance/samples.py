import numpy as np


def outcomes(both, only_a, only_b, neither):
    return np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [both, only_a, only_b, neither], axis=1)


def ratio(counts):
    return counts[..., 0] / counts[..., 1]


def pooled(rng, items, rate=0.5):
    tries = rng.integers(5, 40, items)
    return np.column_stack([rng.binomial(tries, rate), tries]).astype(float)
