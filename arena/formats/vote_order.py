"""Where a vote with no time stands among those that have one."""

import numpy as np

from ratings.arrays import Ints


def next_with_time(has_time: np.ndarray) -> Ints:
    """Return for each vote of a file the place of the first with a time, from itself on.

    A vote takes that one's time, so that an export keeps its order. Where there is none, the
    place is one past the last.
    """
    places = np.where(has_time, np.arange(len(has_time)), len(has_time))
    return np.minimum.accumulate(places[::-1])[::-1]
