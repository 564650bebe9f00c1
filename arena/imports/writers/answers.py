"""Adding answers. One that the arena already has, to the letter, is not added again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from django.db.models import F

from arena.arenas.answers import measured_answer
from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer
from arena.db.bulk import LOOKUP_SIZE, chunks
from arena.formats.compact_index import CompactIndex
from arena.formats.records import AnswerRecord, FileKind
from arena.imports.report import ImportReport
from arena.imports.writers.names import Names
from arena.imports.writers.prompts import PromptIndex
from arena.messages.answers import answer_digest
from arena.util.batches import batches

Slot = tuple[int, int]  # a prompt and a contestant


@dataclass(frozen=True)
class Offered:
    record: AnswerRecord
    slot: Slot
    copy: int = 0  # how many equal answers came before it in the file


def stored_answers(slots: Iterable[Slot]) -> defaultdict[Slot, list[Answer]]:
    """Without their texts, oldest first."""
    stored = defaultdict[Slot, list[Answer]](list)
    for part in batches(sorted(set(slots)), LOOKUP_SIZE // 2):
        prompts, models = map(set, zip(*part, strict=True))
        # The sum keeps SQLite from the index by model, in which it would read all their answers.
        answers = Answer.objects.alias(model=F("contestant") + 0).defer(
            "messages", "opening", "style"
        )
        found, here = answers.filter(prompt__in=prompts, model__in=models), set(part)
        for answer in sorted(found, key=lambda answer: answer.pk):
            if (slot := (answer.prompt_id, answer.contestant_id)) in here:
                stored[slot].append(answer)
    return stored


def equal_answers(siblings: list[Answer], digest: str) -> list[Answer]:
    return [answer for answer in siblings if answer.digest == digest and not answer.is_withdrawn]


class AnswerWriter:
    def __init__(
        self, load: Load, report: ImportReport, prompts: PromptIndex, names: Names
    ) -> None:
        self._load, self._report, self._prompts, self._names = load, report, prompts, names
        self._seen, self._copies = CompactIndex(), CompactIndex()

    def write(self, records: Sequence[AnswerRecord]) -> None:
        """Add a batch from a file of answers."""
        report, wanted = self._report, [(record.row, record.prompt) for record in records]
        prompts = self._prompts.resolve(self._load, report, wanted, need_text=True)
        sound = [(one, prompt) for one, prompt in zip(records, prompts, strict=True) if prompt]
        self._names.add_models(self._load, report, (record.model for record, _ in sound))
        offers = []
        for record, prompt in sound:
            slot = prompt.pk, self._names.models[record.model]
            if (first := self._seen.first_row(f"{slot}", record.row)) not in (None, record.row):
                report.note("Same model and prompt, kept as samples", f"{first} and {record.row}")
            copy = self._copies.times_before(f"{slot}{answer_digest(record.messages)}")
            offers.append(Offered(record, slot, copy))
        report.relies_on.update(answer.load_id for answer in self.store(offers)[0])

    def store(self, offers: Sequence[Offered]) -> tuple[list[Answer], int]:
        """The stored answer for each offer, and how many of them are new."""
        stored = stored_answers(offer.slot for offer in offers)
        found = []
        new: list[Answer] = []
        for offer in offers:
            siblings, digest = stored[offer.slot], answer_digest(offer.record.messages)
            equal = equal_answers(siblings, digest)
            # A further run often gives the same short answer, under a number of its own.
            is_numbered_anew = offer.record.sample not in (None, *(one.sample for one in siblings))
            if len(equal) <= offer.copy or is_numbered_anew:
                answer = self._build(offer, siblings)
                new.append(answer)
                siblings.append(answer)
            else:
                answer = equal[offer.copy]
            found.append(answer)
        for part in chunks(new):
            Answer.objects.bulk_create(part)
        self._report.count(FileKind.ANSWERS, len(new), len(offers) - len(new))
        return found, len(new)

    def _build(self, offer: Offered, siblings: list[Answer]) -> Answer:
        record, taken = offer.record, {answer.sample for answer in siblings}
        answer = measured_answer(
            record.messages,
            record.model,
            load_id=self._load.pk,
            prompt_id=offer.slot[0],
            contestant_id=offer.slot[1],
            sample=next(number for number in count(record.sample or 0) if number not in taken),
        )
        if answer.is_blank:
            self._report.note("Blank answer, stored but never put to a vote", record.row)
        if answer.names_author:
            self._report.note(
                "Answer names its author, so site votes on it will not count", record.row
            )
        loads = {sibling.load_id for sibling in siblings if not sibling.is_withdrawn}
        if loads - {None, self._load.pk}:
            self._report.note("Differs from an earlier load's answer, kept as a sample", record.row)
        return answer
