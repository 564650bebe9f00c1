"""Votes with the pairs they are on, so that a judge's can be set beside people's."""

import numpy as np

from arena.models import Arena, Board, Source
from arena.queries.votes import Sieve, encoded
from ratings.judging.pairs import Placed


def counted_votes(arena: Arena, source: Source | None = None) -> Placed:
    """As a source's board selects them, or the main one. Scores read as votes have no ids."""
    sieve = Sieve(Board(arena=arena, source=source), "prompt_id", "answer_a", "answer_b")
    votes, ids, more = encoded([cells for reason, _, _, cells in sieve if not reason])
    pks, prompt, *answers = (
        np.array([one or 0 for one in column], np.int64) for column in (ids, *(more or [()] * 3))
    )
    return Placed(votes, pks, prompt, np.stack(answers, axis=1))
