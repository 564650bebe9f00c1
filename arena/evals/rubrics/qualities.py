"""How rare a criterion's words are, and how far it goes beyond its instruction.

The measures follow EvalAgent (Wadhwa et al. 2025, arXiv 2504.15219); the formulas are our own.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from arena.evals.rubrics.words import content_words


def specificities(pool: Sequence[str]) -> list[float | None]:
    """That of each one's rarest word, from 0 for the pool's least specific to 1 for its most.

    None for a criterion with no content word, and for all if they do not differ.
    """
    worded = [set(content_words(text)) for text in pool]
    counts = Counter(word for words in worded for word in words)
    rarities = [
        math.log(len(pool) / (1 + min(counts[word] for word in words))) if words else None
        for words in worded
    ]
    known = {one for one in rarities if one is not None}
    if len(known) < 2:
        return [None] * len(pool)
    least, most = min(known), max(known)
    return [None if one is None else (one - least) / (most - least) for one in rarities]


class Instructions:
    """Those that a criterion holds for."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._count = len(texts)
        self._holding = Counter(word for text in texts for word in set(content_words(text)))

    def implicitness(self, criterion: str) -> float | None:
        """The share of its distinct content words that an instruction lacks, on average."""
        if not (words := set(content_words(criterion))) or not self._count:
            return None
        return 1 - sum(self._holding[word] for word in words) / (len(words) * self._count)


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [one for one in values if one is not None]
    return fmean(known) if known else None
