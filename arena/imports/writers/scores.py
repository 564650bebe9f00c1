"""Adding scores. A source scores each of a model's samples once."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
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
from arena.imports.writers.differences import SCORE, WAITING_SAMPLE, Example
from arena.imports.writers.known_answers import KnownAnswer, Slot, equal_answers, stored_answers
from arena.imports.writers.matches import Match
from arena.imports.writers.names import Names
from arena.imports.writers.prompts import PromptIndex
from arena.imports.writers.sources import SourceChooser
from arena.util.batches import batches

Key = tuple[int, int, int, int]  # a source, prompt, contestant and sample
Stored = dict[Key, tuple[int | None, float | None]]  # each score's load and value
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
        self._differences = prompts.differences
        self._first_sample: int | None = None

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
        if self._differences.samples and report.kind == FileKind.SCORES:
            keyed = self._as_further_run(keyed)
        stored, new = _stored(list(keyed)), list[tuple[Any, ...]]()
        self._make_wait(keyed, stored)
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
        # The score of an answer that is being replaced is its successor's.
        successor = self._differences.withdrawn.get((slot, sample))
        return source, *slot, sample if successor is None else successor

    def _as_further_run(self, keyed: dict[Key, ScoreRecord]) -> dict[Key, ScoreRecord]:
        """Move the file to the first samples that hold no other scores. Its first batch decides."""
        if self._first_sample is None:
            free = (first for first in count() if _agrees_with_stored(_moved(keyed, first)))
            self._first_sample = next(free)
        return _moved(keyed, self._first_sample)

    def _make_wait(self, keyed: dict[Key, ScoreRecord], stored: Stored) -> None:
        """Give each score that differs from an earlier load's the key under which it waits."""
        differences, waiting = self._differences, {}
        for key, record in keyed.items():
            load, value = stored.get(key, (self._load.pk, None))
            if differences.is_earlier(load) and value != record.value:
                waiting[key] = (*key[:3], key[3] + WAITING_SAMPLE)
        stored |= _stored(list(waiting.values()))
        for key, waiting_key in waiting.items():
            record = keyed[waiting_key] = keyed.pop(key)
            old, new = _as_text(stored[key][1]), _as_text(record.value)
            example = partial(Example, self._load.file_name, record.row, old, new, record.model)
            differences.add(SCORE, example)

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
                "another file of this load has another score for this model and prompt. Correct "
                "one, or load them apart, each as a source of its own (--source NAME)."
            )
            self._report.refuse(BadRow(record.row, problem))


def _moved(keyed: dict[Key, ScoreRecord], samples: int) -> dict[Key, ScoreRecord]:
    return {(*key[:3], key[3] + samples): record for key, record in keyed.items()}


def _agrees_with_stored(keyed: dict[Key, ScoreRecord]) -> bool:
    stored = _stored(list(keyed))
    return all(stored[key][1] == record.value for key, record in keyed.items() if key in stored)


def _as_text(value: float | None) -> str:
    return "unscored" if value is None else str(value).removesuffix(".0")


def _scored_answers(
    record: ScoreRecord, match: Match, siblings: list[KnownAnswer]
) -> list[KnownAnswer]:
    if not record.answer:
        return []
    return equal_answers(siblings, match.answer(record, record.answer, record.opening))


def _stored(keys: list[Key]) -> Stored:
    stored: dict[Any, Any] = {}
    for part in batches(keys, LOOKUP_SIZE // 3):
        sources, prompts, models, _ = map(set, zip(*part, strict=True))
        # The sum keeps SQLite from the index by model, in which it would read all their scores.
        scores = Score.objects.alias(model=F("contestant") + 0)
        found = scores.filter(source__in=sources, prompt__in=prompts, model__in=models)
        stored |= {row[:4]: row[4:] for row in found.values_list(*_KEY, "load", "value")}
    return stored
