"""Adding scores. A source scores each of a model's samples once."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

from django.db.models import F

from arena.arenas.models.loads import Load
from arena.arenas.models.scores import Score
from arena.db.bulk import LOOKUP_SIZE, insert_rows
from arena.formats.compact_index import CompactIndex
from arena.formats.records import FileKind, ScoreRecord
from arena.formats.row import BadRow
from arena.imports.report import ImportReport
from arena.imports.writers.answers import KnownAnswer, Slot, equal_answers, stored_answers
from arena.imports.writers.matches import Match
from arena.imports.writers.names import Names
from arena.imports.writers.prompts import PromptIndex
from arena.imports.writers.sources import SourceChooser
from arena.util.batches import batches

Key = tuple[int, int, int, int]  # a source, prompt, contestant and sample
_KEY = ("source", "prompt", "contestant", "sample")
_FIELDS = (*_KEY, "load", "value", "extracted", "reason", "is_valid")


class ScoreWriter:
    def __init__(
        self,
        load: Load,
        report: ImportReport,
        prompts: PromptIndex,
        names: Names,
        sources: SourceChooser,
    ) -> None:
        self._load, self._report, self._prompts, self._names = load, report, prompts, names
        self._sources, self._seen, self._next = sources, CompactIndex(), Counter[tuple[int, Slot]]()

    def write(self, records: Sequence[ScoreRecord]) -> None:
        report = self._report
        need_text = report.kind == FileKind.ANSWERS  # so that a row is refused whole
        matches = self._prompts.resolve(self._load, report, records, need_text)
        sound = [(one, match) for one, match in zip(records, matches, strict=True) if match]
        self._names.add_models(self._load, report, (record.model for record, _ in sound))
        models = self._names.models
        placed = [(one, match, (match.prompt.pk, models[one.model])) for one, match in sound]
        answers = stored_answers(slot for record, _, slot in placed if record.answer)
        keyed = {
            self._key(record, slot, _scored_answers(record, match, answers[slot])): record
            for record, match, slot in placed
        }
        stored, new = _stored(list(keyed)), list[tuple[Any, ...]]()
        for key, record in keyed.items():
            if key not in stored:
                found = record.value, record.extracted, record.reason, record.is_valid
                new.append((*key, self._load.pk, *found))
            else:
                self._compare(record, *stored[key])
        insert_rows(Score, _FIELDS, new)
        report.count(FileKind.SCORES, len(new), 0)

    def _key(self, record: ScoreRecord, slot: Slot, equal: list[KnownAnswer]) -> Key:
        """The sample is that of its answer, or else the first that the file has not yet scored."""
        source = self._sources.source_of(record).pk
        for answer in sorted(equal, key=lambda one: one.sample != record.sample):
            if self._first_row(source, slot, answer.sample, record.row) is None:
                return source, *slot, answer.sample
        for sample in count(self._next[source, slot] if record.sample is None else record.sample):
            if (first := self._first_row(source, slot, sample, record.row)) is None:
                break
            self._next[source, slot] = sample + 1
            self._report.note("Same model and prompt, kept as samples", f"{first} and {record.row}")
        return source, *slot, sample

    def _first_row(self, source: int, slot: Slot, sample: int, row: int) -> int | None:
        return self._seen.first_row(f"{source}{slot}{sample}", row)

    def _compare(self, record: ScoreRecord, load: int | None, value: float | None) -> None:
        if value == record.value:
            self._report.count(FileKind.SCORES, 0, 1)
            self._report.relies_on.add(load)
        elif record.answer:
            self._report.note("The answer already has another score, which stands", record.row)
        else:
            problem = (
                "this model and prompt already have another score from this source. Give these "
                "scores a source of their own with --source, or undo the earlier load."
            )
            self._report.refuse(BadRow(record.row, problem))


def _scored_answers(
    record: ScoreRecord, match: Match, siblings: list[KnownAnswer]
) -> list[KnownAnswer]:
    if not record.answer:
        return []
    return equal_answers(siblings, match.answer(record, record.answer, record.opening))


def _stored(keys: list[Key]) -> dict[Key, tuple[int | None, float | None]]:
    stored: dict[Any, Any] = {}
    for part in batches(keys, LOOKUP_SIZE // 3):
        sources, prompts, models, _ = map(set, zip(*part, strict=True))
        # The sum keeps SQLite from the index by model, in which it would read all their scores.
        scores = Score.objects.alias(model=F("contestant") + 0)
        found = scores.filter(source__in=sources, prompt__in=prompts, model__in=models)
        stored |= {row[:4]: row[4:] for row in found.values_list(*_KEY, "load", "value")}
    return stored
