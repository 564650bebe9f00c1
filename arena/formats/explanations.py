"""What files of a judge's verdicts hold besides votes: its reasoning, and where it failed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from arena.formats.json_cells import dig
from arena.formats.layouts.alpaca_eval import instruction_of, preference_of
from arena.formats.layouts.pandalm import VERDICT_COLUMNS
from arena.formats.records import SourceKind, VoteRecord
from arena.formats.row import Row
from arena.text.printable import storable
from arena.util.digests import text_digest

UNREADABLE = "The file has no readable verdict."


@dataclass(frozen=True)
class Explained:
    digest: str  # its vote's, or else what tells it from other failures
    source: str  # empty for the file's own
    source_kind: SourceKind | None = SourceKind.JUDGE
    reasoning: str = ""
    error: str = ""
    aspect: str = ""


def _pandalm(row: Row, votes: Sequence[VoteRecord]) -> Iterator[Explained]:
    column = row.first_of(*VERDICT_COLUMNS)
    yield from _reasons(votes, [row.raw(column.replace("result", "reason"))])
    if not votes and row.identifier(column).casefold() not in ("0", "1", "2", "tie"):
        yield _failure(row.name("source"), row.identifier("idx"))


def _arena_hard(row: Row, votes: Sequence[VoteRecord]) -> Iterator[Explained]:
    question, replies = row.identifier("uid") or row.name("question_id"), []
    for place, game in enumerate(row.part(one, "games") for one in row.items("games")):
        if game.name("score"):
            replies.append(dig(game.raw("judgment"), "answer") or game.raw("judgment"))
        else:
            yield _failure(row.name("judge"), question, row.name("model"), str(place))
    yield from _reasons(votes, replies)


def _alpaca_eval(row: Row, votes: Sequence[VoteRecord]) -> Iterator[Explained]:
    judge = row.name("annotator")
    if preference_of(row) is None and judge not in ("human", "humans"):
        yield _failure(judge, instruction_of(row), row.name("generator_1"), row.name("generator_2"))


def _reasons(votes: Sequence[VoteRecord], replies: Sequence[object]) -> Iterator[Explained]:
    for vote, reply in zip(votes, replies, strict=False):
        if isinstance(reply, str) and reply.strip():
            yield Explained(vote.digest, vote.source, vote.source_kind, storable(reply))


def _failure(judge: str, *told_apart_by: str) -> Explained:
    return Explained(text_digest(list(told_apart_by)), judge, error=UNREADABLE)


# By the name of a layout of votes.
EXPLAINERS: dict[str, Callable[[Row, Sequence[VoteRecord]], Iterator[Explained]]] = {
    "PandaLM verdicts": _pandalm,
    "Arena-Hard": _arena_hard,
    "AlpacaEval": _alpaca_eval,
}
