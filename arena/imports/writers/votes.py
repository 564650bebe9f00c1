"""Adding votes. One whose source already has its key is not added again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection

from arena.arenas.models.loads import Load
from arena.arenas.models.votes import Vote
from arena.db.bulk import chunks, insert_rows
from arena.formats.records import FileKind, VoteRecord
from arena.formats.row import BadRow
from arena.formats.vote_keys import VoteKeys
from arena.imports.report import ImportReport
from arena.imports.writers.answers import AnswerWriter, Offered
from arena.imports.writers.matches import Match
from arena.imports.writers.names import Names
from arena.imports.writers.prompts import PromptIndex
from arena.imports.writers.sources import SourceChooser
from arena.imports.writers.text_only_loads import TextOnlyLoads
from arena.imports.writers.versions import Version
from arena.imports.writers.voters import FileVoters
from arena.util.names import quoted

_FIELDS = (
    *("arena", "load", "received_at", "source", "key", "prompt", "answer_a", "answer_b"),
    *("contestant_a", "contestant_b", "voter", "outcome", "weight", "share_a"),
    *("is_blind", "is_excluded", "time", "ranking"),
)
# Each commit rewrites much of the indexes, so commits grow with the load. On SQLite, a vote on the
# site may have to wait for one.
LEAST_PER_COMMIT, MOST_PER_COMMIT = 10_000, 60_000
_COMPARED = ("key", "load_id", "outcome", "voter_id", "contestant_a_id", "contestant_b_id")


@dataclass(slots=True)
class _Pending:
    record: VoteRecord
    source: int
    key: str
    match: Match | None = None
    answer_a: int | None = None
    answer_b: int | None = None


class VoteWriter:
    def __init__(
        self,
        load: Load,
        report: ImportReport,
        prompts: PromptIndex,
        names: Names,
        sources: SourceChooser,
        text_only: TextOnlyLoads,
        earlier: Version | None,
        only_count: bool,
    ) -> None:
        self._load, self._report, self._prompts, self._names = load, report, prompts, names
        self._sources, self._keys, self._only_count = sources, VoteKeys(), only_count
        self._answers = AnswerWriter(load, report, prompts, names)
        self._text_only, self._earlier, self._place = text_only, earlier, -1
        self._voters = FileVoters(load)
        self._waiting: list[tuple[Any, ...]] = []

    def write(self, records: Sequence[VoteRecord]) -> None:
        names, load, report = self._names, self._load, self._report
        new = self._with_prompts(self._unstored(self._keyed(records)))
        sides = (name for one in new for name in (one.record.model_a, one.record.model_b))
        names.add_models(load, report, sides)
        self._link_answers(new)
        if not self._only_count:
            self._waiting += self._rows(new)
        report.count(FileKind.VOTES, len(new), 0)
        if len(self._waiting) >= min(max(report.added // 4, LEAST_PER_COMMIT), MOST_PER_COMMIT):
            self.flush()

    def flush(self) -> None:
        insert_rows(Vote, _FIELDS, self._waiting)
        self._waiting = []

    def _keyed(self, records: Sequence[VoteRecord]) -> list[_Pending]:
        votes, model = [], self._names.models.get
        for record in records:
            self._place += 1
            try:
                if model(record.model_a, 0) == model(record.model_b):
                    raise BadRow(
                        record.row,
                        f"{quoted(record.model_a)} and {quoted(record.model_b)} are the old and "
                        "new names of one model. Correct or remove the row.",
                    )
                key, source = self._keys.key(record), self._sources.source_of(record).pk
                if key is None:
                    self._report.skip("A repeat of an earlier row's vote", record.row)
                elif not (self._earlier and self._is_in(self._earlier, source, record)):
                    votes.append(_Pending(record, source, key))
            except BadRow as error:
                self._report.refuse(error)
        return votes

    def _is_in(self, earlier: Version, source: int, record: VoteRecord) -> bool:
        if self._place not in earlier.places or source != earlier.load.default_source_id:
            return False
        if earlier.is_respelt:
            self._report.note("Stays as it was first read, unless you undo that load", record.row)
        self._count_existing(record, earlier.load.pk)
        return True

    def _count_existing(self, record: VoteRecord, load: int | None) -> None:
        self._report.existing += 1
        self._report.relies_on.add(load)
        self._text_only.note_vote(record, load, self._report)

    def _unstored(self, votes: list[_Pending]) -> list[_Pending]:
        older = {pk for pk, one in self._sources.used.items() if one.load_id != self._load.pk}
        if not older:
            return votes
        keys = defaultdict(list)
        for vote in votes:
            keys[vote.source].append(vote.key)
        columns = Vote.objects.values_list(*_COMPARED, named=True)
        stored = {
            (source, one.key): one
            for source in older
            for part in chunks(keys[source])
            for one in columns.filter(source=source, key__in=part)
        }
        voters = self._voters.ids(((one.record.voter, one.source) for one in votes), add=False)
        for vote in votes:
            if earlier := stored.get((vote.source, vote.key)):
                self._compare(vote.record, earlier, voters.get((vote.record.voter, vote.source)))
        return [vote for vote in votes if (vote.source, vote.key) not in stored]

    def _compare(self, record: VoteRecord, earlier: Any, voter: int | None) -> None:
        """Skipping a different vote that happens to have the same id would lose it."""
        if record.vote_id and not self._names.are_those_of(record, earlier, voter):
            problem = (
                f"the vote_id {quoted(record.vote_id)} belongs to a different vote in this "
                "source. Give the file a source of its own, or leave the column out."
            )
            self._report.refuse(BadRow(record.row, problem))
            return
        if record.vote_id and record.outcome != earlier.outcome:
            self._report.note(
                "This vote_id is stored with another winner, which stands", record.row
            )
        self._count_existing(record, earlier.load_id)

    def _with_prompts(self, votes: list[_Pending]) -> list[_Pending]:
        """Less those whose prompt is refused."""
        named = [vote for vote in votes if vote.record.prompt]
        matches = self._prompts.resolve(self._load, self._report, [one.record for one in named])
        for vote, match in zip(named, matches, strict=True):
            vote.match = match
        return [vote for vote in votes if vote.match or not vote.record.prompt]

    def _link_answers(self, votes: list[_Pending]) -> None:
        offers, places, joins = [], [], []
        for vote in votes:
            record = vote.record
            if not (record.answer_a or record.answer_b or record.on_stored_answers):
                continue
            if vote.match is None:
                self._report.note(
                    "Vote added without its answers, for lack of a prompt", record.row
                )
                continue
            for side, model, messages, opening in (
                ("answer_a", record.model_a, record.answer_a, record.opening_a),
                ("answer_b", record.model_b, record.answer_b, record.opening_b),
            ):
                slot = vote.match.prompt.pk, self._names.models[model]
                if messages:
                    answer = vote.match.answer(record, messages, opening)
                    offers.append(
                        Offered(
                            record.row, model, slot, answer, is_withdrawn=side in record.withdrawn
                        )
                    )
                    places.append((vote, side))
                elif record.on_stored_answers:
                    joins.append((vote, side, slot))
        for (vote, side), kept in zip(places, self._answers.store(offers), strict=True):
            setattr(vote, side, kept.pk)
        only = self._answers.only_answers(slot for _, _, slot in joins)
        for vote, side, slot in joins:
            setattr(vote, side, only.get(slot))

    def _rows(self, votes: list[_Pending]) -> list[tuple[Any, ...]]:
        load, models = self._load, self._names.models
        voters = self._voters.ids((one.record.voter, one.source) for one in votes)
        stamp = connection.ops.adapt_datetimefield_value
        arena, pk, received = load.arena_id, load.pk, stamp(load.created_at)
        return [
            (
                arena, pk, received, one.source, one.key, one.match and one.match.prompt.pk,
                one.answer_a, one.answer_b,
                models[(vote := one.record).model_a], models[vote.model_b],
                voters.get((vote.voter, one.source)),
                str(vote.outcome), vote.weight, vote.share_a,
                vote.blind, vote.excluded, vote.time and stamp(vote.time), vote.ranking or None,
            )
            for one in votes
        ]  # fmt: skip
