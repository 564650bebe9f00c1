"""Adding votes. One whose source already has its key is not added again."""

from collections import defaultdict
from collections.abc import Sequence

from arena.actions.loading.answers import AnswerWriter, Offered
from arena.actions.loading.names import Names
from arena.actions.loading.prompts import PromptIndex
from arena.actions.loading.report import Report
from arena.actions.loading.sources import SourceChooser
from arena.formats.records import AnswerRecord, VoteRecord
from arena.formats.row import BadRow, quoted
from arena.formats.vote_keys import VoteKeys
from arena.models import Load, Vote

SOURCES_LISTED = 5


class VoteWriter:
    def __init__(
        self, load: Load, report: Report, prompts: PromptIndex, names: Names, sources: SourceChooser
    ) -> None:
        self._load, self._report, self._prompts, self._names = load, report, prompts, names
        self._sources, self._keys = sources, VoteKeys()
        self._answers = AnswerWriter(load, report, prompts, names)

    def write(self, records: Sequence[VoteRecord]) -> None:
        new = self._new_votes(records)
        names, load = self._names, self._load
        sides = (name for record, _ in new for name in (record.model_a, record.model_b))
        names.add_models(load, self._report, sides)
        names.add_voters(load, (record.voter for record, _ in new))
        for record, vote in new:
            vote.contestant_a_id = names.models[record.model_a]
            vote.contestant_b_id = names.models[record.model_b]
            vote.voter_id = names.voters.get(record.voter)
            if vote.contestant_a_id == vote.contestant_b_id:
                raise BadRow(
                    record.row,
                    f"{quoted(record.model_a)} and {quoted(record.model_b)} are the old and new "
                    "names of one model. Correct or remove the row.",
                )
        self._link_texts(new)
        Vote.objects.bulk_create(vote for _, vote in new)
        self._report.added += len(new)
        self._report.existing += len(records) - len(new)
        self._report.source = ", ".join(
            map(str, list(self._sources.used.values())[:SOURCES_LISTED])
        )

    def _new_votes(self, records: Sequence[VoteRecord]) -> list[tuple[VoteRecord, Vote]]:
        votes = [
            (record, self._build(record, key))
            for record in records
            if (key := self._keys.key(record))
        ]
        keys = defaultdict(list)
        for _, vote in votes:
            keys[vote.source_id].append(vote.key)
        stored = {
            (source, one.key): one
            for source, wanted in keys.items()
            for one in Vote.objects.filter(source=source, key__in=wanted)
        }
        new = []
        for record, vote in votes:
            if (earlier := stored.get((vote.source_id, vote.key))) is None:
                new.append((record, vote))
            elif record.vote_id:
                self._compare(record, earlier)
        return new

    def _compare(self, record: VoteRecord, earlier: Vote) -> None:
        """Skipping a different vote that happens to have the same id would lose it."""
        if not self._names.are_those_of(record, earlier):
            raise BadRow(
                record.row,
                f"the vote_id {quoted(record.vote_id)} belongs to a different vote in this "
                "source. Give the file a source of its own, or leave the column out.",
            )
        if record.outcome != earlier.outcome:
            self._report.note(
                "This vote_id is stored with another winner, which stands", record.row
            )

    def _build(self, record: VoteRecord, key: str) -> Vote:
        return Vote(
            arena_id=self._load.arena_id,
            load_id=self._load.pk,
            source_id=self._sources.source_of(record).pk,
            key=key,
            outcome=record.outcome.value,
            weight=record.weight,
            share_a=record.share_a,
            is_blind=record.blind,
            is_excluded=record.excluded,
            time=record.time,
            received_at=self._load.created_at,
        )

    def _link_texts(self, new: list[tuple[VoteRecord, Vote]]) -> None:
        """Tie votes to their prompts, and to their answers where the file gives those."""
        wanted = [(record.row, record.prompt) for record, _ in new if record.prompt]
        prompts = iter(self._prompts.resolve(self._load, self._report, wanted))
        offers, places = [], []
        for record, vote in new:
            if record.prompt is None:
                if record.answer_a or record.answer_b:
                    self._report.note(
                        "Vote added without its answers, for lack of a prompt", record.row
                    )
                continue
            prompt = vote.prompt_id = next(prompts).pk
            for side, model, turns in (
                ("answer_a", record.model_a, record.answer_a),
                ("answer_b", record.model_b, record.answer_b),
            ):
                if turns:
                    answer = AnswerRecord(record.row, record.prompt, model, turns)
                    offers.append(Offered(answer, (prompt, self._names.models[model])))
                    places.append((vote, side))
        for (vote, side), stored in zip(places, self._answers.store(offers)[0], strict=True):
            setattr(vote, side, stored)
