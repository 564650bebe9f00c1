"""A judge's votes beside people's on the same pairs."""

from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet

from arena.models import Arena, Board, Source
from arena.queries.votes import Sieve, encoded
from ratings.arrays import Ints
from ratings.judging.pairs import Placed, match, one_per_pair
from ratings.votes import Votes


@dataclass(frozen=True)
class Matched:
    """People's votes are turned to have the judge's sides, so `people.share` compares with
    `judge.share[item]`. Each of the two numbers its own models and prompts."""

    judge: Votes  # one for each pair
    people: Votes
    item: Ints  # for each of people's votes, the position of the judge's
    people_ids: Ints
    answers: Ints  # for each of the judge's votes, the ids of both answers; 0 if not known


def matched_votes(source: Source, people: QuerySet[Source] | None = None) -> Matched:
    judge = one_per_pair(counted_votes(source.arena, source))
    found, item = match(judge, counted_votes(source.arena, among=people))
    return Matched(judge.votes, found.votes, item, found.ids, judge.answers)


def counted_votes(
    arena: Arena, source: Source | None = None, among: QuerySet[Source] | None = None
) -> Placed:
    """As a source's board selects them, or the main one. Scores read as votes have no ids."""
    wanted = None if among is None else set(among.values_list("pk", flat=True))
    sieve = Sieve(Board(arena=arena, source=source), "prompt_id", "answer_a", "answer_b", "source")
    votes, ids, more = encoded(
        [
            cells
            for reason, _, _, cells in sieve
            if not reason and (wanted is None or cells[-1] in wanted)
        ]
    )
    pks, prompt, *answers = (
        np.array([one or 0 for one in column], np.int64)
        for column in (ids, *(more or [()] * 3)[:3])
    )
    return Placed(votes, pks, prompt, np.stack(answers, axis=1))
