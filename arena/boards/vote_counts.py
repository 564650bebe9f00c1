from collections import Counter

import numpy as np

from arena.arenas.models.arenas import Arena
from arena.arenas.models.boards import Board
from arena.boards.queries import board_of
from arena.boards.vote_columns import read_pages, stored_votes
from arena.boards.vote_filter import RULE_COLUMNS, with_reasons


def votes_by_model(arena: Arena) -> Counter[int]:
    """Return each model's votes on the main board as they stand now, by the model's id."""
    board = board_of(arena)
    if board.latest is not None and board.fitted >= board.version:
        return Counter(dict(board.latest.standings.values_list("contestant", "votes")))
    return _count_votes(board)


def _count_votes(board: Board) -> Counter[int]:
    """This reads every vote, so it serves only until the next refit, as after a merge."""
    counts = Counter[int]()
    # A page at a time, so that a web process never holds them all.
    for page in read_pages(stored_votes(board), names=RULE_COLUMNS):
        votes = with_reasons(board, page)
        for side in ("contestant_a_id", "contestant_b_id"):
            pks, sizes = np.unique(page[side][votes.counted], return_counts=True)
            for pk, count in zip(pks.tolist(), sizes.tolist(), strict=True):
                counts[votes.canonical[pk].pk] += count
    return counts
