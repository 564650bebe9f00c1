"""AutoArena's files, and any like them: a `response` per prompt, or two and a winner."""

from arena.formats import plain
from arena.formats.judges import MODEL, PEOPLE
from arena.formats.questions import Choice, FileQuestion
from arena.formats.reading import FileReading
from arena.formats.records import PromptMatch, Record, SourceKind, VoteRecord
from arena.formats.row import Row
from arena.messages.answers import written_texts
from arena.text.identity import looks_like_model
from arena.text.makers import KNOWN_NAMES
from arena.util.digests import text_digest
from arena.util.names import column_key, quoted

NAME = "AutoArena"
RESPONSE_COLUMNS = ("response", "output", "completion")
_JUDGES_FILE = "-judge-votes"
# One name for both models' exports, which each hold the votes between the two.
_PEOPLE = "autoarena"
_ANY_USER = "AutoArena User"
_FAMILIES = {column_key(name.text) for name in KNOWN_NAMES if name.is_family}
_MOST_CHOICES = 5


def has_response(row: Row) -> bool:
    return sum(map(row.has, RESPONSE_COLUMNS)) == 1 and not row.has("answer")


def read_response(row: Row) -> list[Record]:
    return plain.read_scored_answer(row.filled(answer=row.text(row.first_of(*RESPONSE_COLUMNS))))


def read_vote(row: Row) -> list[VoteRecord]:
    judge, is_tie = _judge(row), row.text("winner").strip() == "-"
    by_people = _is_person(row, judge)
    kind = SourceKind.PEOPLE if by_people else SourceKind.JUDGE
    vote = row.without("winner" if is_tie else "").filled(
        winner="tie" if is_tie else None,
        answer_a_turns=[row.text("response_a")],
        answer_b_turns=[row.text("response_b")],
        source=_PEOPLE if judge and by_people else judge,
        source_kind=kind if judge else None,
        voter=judge if by_people and not _is_unnamed_person(judge) else None,
    )
    records = plain.read_logged_vote(vote, PromptMatch.BOTH)
    for one in records if judge else []:
        one.vote_id = _vote_id(row, one, judge)
    return records


def _vote_id(row: Row, vote: VoteRecord, judge: str) -> str:
    """AutoArena keeps one vote for each judge and pair of answers, and overwrites a changed one."""
    sides = [
        (vote.model_a, written_texts(vote.answer_a)),
        (vote.model_b, written_texts(vote.answer_b)),
    ]
    identity = [row.text("prompt"), sorted(sides), judge.casefold()]
    return text_digest([identity, row.reading.count(text_digest(identity))])


def _judge(row: Row) -> str:
    stem = row.reading.stem
    in_file_name = stem.removesuffix(_JUDGES_FILE) if stem.endswith(_JUDGES_FILE) else ""
    return row.name("judge") or in_file_name


def _is_person(row: Row, judge: str) -> bool:
    """The export has a judge's name but not its type, so ask if the name does not show it."""
    told = row.reading.options.judged_by
    if _is_unnamed_person(judge):
        return True
    if judge in told or MODEL in told or _is_model(judge):
        return False
    if not told:
        raise _question(row.reading, judge)
    return True


def _is_unnamed_person(judge: str) -> bool:
    """Votes that were seeded from a file have that file's name for their judge."""
    is_seeded = judge.endswith((".csv", ".parquet"))
    return is_seeded or judge.casefold() in ("", "human", _ANY_USER.casefold())


def _is_model(judge: str) -> bool:
    """An automatic judge is named after its model, as in command-r or meta-llama/Llama-3."""
    is_family = "-" in judge and column_key(judge) in _FAMILIES
    return is_family or looks_like_model(judge)


def _question(reading: FileReading, first: str) -> FileQuestion:
    """Ask about all the files at once, as the answer holds for all."""
    files = reading.companions(NAME, "") or [reading.rows_again()]
    judges = dict.fromkeys([first, *(_judge(row) for rows in files for row in rows)])
    unknown = [one for one in judges if not _is_unnamed_person(one) and not _is_model(one)]
    by_people, by_models = {"judged_by": [PEOPLE]}, {"judged_by": unknown}
    if len(unknown) == 1:
        return FileQuestion(
            f"Is the judge {quoted(first)} a person or a model?",
            Choice("A person", by_people),
            Choice("A model", by_models),
        )
    shown = unknown[:_MOST_CHOICES]
    more = " and others" if shown != unknown else ""
    return FileQuestion(
        f"Which of the judges {', '.join(map(quoted, shown))}{more} are models and not people?",
        Choice("None of them", by_people),
        Choice("All of them", by_models),
        *(Choice(f"Only {one}", {"judged_by": [one]}) for one in shown),
    )


def is_its_own(row: Row) -> bool:
    """Other files have responses too, and there a judge may be anyone."""
    columns = {"prompt", "modela", "modelb", "responsea", "responseb", "winner", "judge"}
    labels = {one.text("winner").strip().upper() for one in row.reading.sample}
    return row.cells.keys() <= columns and not labels.isdisjoint({"A", "B", "-"})
