"""AutoArena's files, and any like them: a `response` per prompt, or two and a winner."""

from arena.formats import plain
from arena.formats.records import PromptMatch, Record, SourceKind, VoteRecord
from arena.formats.row import Row
from arena.messages.answers import written_texts
from arena.util.digests import text_digest

RESPONSE_COLUMNS = ("response", "output", "completion")
_JUDGES_FILE = "-judge-votes"
# One name for both models' exports, which each hold the votes between the two.
_PEOPLE = "autoarena"


def has_response(row: Row) -> bool:
    return sum(map(row.has, RESPONSE_COLUMNS)) == 1 and not row.has("answer")


def read_response(row: Row) -> list[Record]:
    return plain.read_scored_answer(row.filled(answer=row.text(row.first_of(*RESPONSE_COLUMNS))))


def read_vote(row: Row) -> list[VoteRecord]:
    stem, is_tie = row.reading.stem, row.text("winner").strip() == "-"
    in_file_name = stem.removesuffix(_JUDGES_FILE) if stem.endswith(_JUDGES_FILE) else ""
    judge = row.name("judge") or in_file_name
    by_people = not judge or judge.casefold() == "human"
    vote = row.without("winner" if is_tie else "").filled(
        winner="tie" if is_tie else None,
        answer_a_turns=[row.text("response_a")],
        answer_b_turns=[row.text("response_b")],
        source=_PEOPLE if judge and by_people else judge,
        source_kind=None if by_people else SourceKind.JUDGE,
    )
    records = plain.read_logged_vote(vote, row.digest(), PromptMatch.BOTH)
    for one in records if judge else []:
        sides = [
            (one.model_a, written_texts(one.answer_a)),
            (one.model_b, written_texts(one.answer_b)),
        ]
        winner = {"a": one.model_a, "b": one.model_b}.get(one.outcome)
        one.digest = text_digest([row.text("prompt"), sorted(sides), winner, judge.casefold()])
    return records


def is_its_own(row: Row) -> bool:
    """Other files have responses too, and there a judge may be anyone."""
    columns = {"prompt", "modela", "modelb", "responsea", "responseb", "winner", "judge"}
    labels = {one.text("winner").strip().upper() for one in row.reading.sample}
    return row.cells.keys() <= columns and not labels.isdisjoint({"A", "B", "-"})
