"""A board's votes one at a time, for what needs more than their arrays."""

from collections.abc import Hashable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from arena.boards.vote_columns import NO_TIME, NOT_BLIND, OUTCOME
from arena.boards.vote_filter import FilteredVotes, Reason
from ratings.arrays import chunks
from ratings.outcomes import Outcome
from ratings.votes import OUTCOMES

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class StoredVote(NamedTuple):
    """An id is 0 where there is none."""

    pk: int
    source: int
    contestants: tuple[int, int]
    models: tuple[str, str]  # the names that the contestants count under
    answers: tuple[int, int]
    prompt: int
    voter: int
    outcome: Outcome
    weight: float
    share_a: float  # NaN if the outcome's own share stands
    ranking: int
    is_blind: bool
    time: datetime | None
    reason: Reason
    decision: int | None  # the one that excludes its voter, or else its prompt or an answer

    @property
    def answer_pair(self) -> Hashable:
        """Votes on the same two answers have the same value. It is None without a prompt."""
        if not self.prompt:
            return None
        return self.prompt, frozenset(zip(self.models, self.answers, strict=True))


def records_of(votes: FilteredVotes) -> Iterator[StoredVote]:
    names = {pk: votes.name_of(pk) for pk in votes.canonical}
    excluded = votes.excluded
    columns = votes.columns | {"reason": votes.reasons}
    for part in chunks(len(votes.reasons)):
        for cells in zip(*(column[part].tolist() for column in columns.values()), strict=True):
            row = dict(zip(columns, cells, strict=True))
            a, b = row["contestant_a_id"], row["contestant_b_id"]
            prompt, voter, marks = row["prompt_id"], row["voter_id"], row["marks"]
            answers = row["answer_a_id"], row["answer_b_id"]
            yield StoredVote(
                pk=row["id"],
                source=row["source_id"],
                contestants=(a, b),
                models=(names[a], names[b]),
                answers=answers,
                prompt=votes.standing_for.get(prompt, prompt),
                voter=voter,
                outcome=OUTCOMES[marks & OUTCOME],
                weight=row["weight"],
                share_a=row["share_a"],
                ranking=row["ranking"],
                is_blind=not marks & NOT_BLIND,
                time=None if marks & NO_TIME else _EPOCH + timedelta(microseconds=row["moment"]),
                reason=Reason(row["reason"]),
                decision=excluded.decision_on(voter, prompt, *answers),
            )
