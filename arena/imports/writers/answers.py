"""Adding answers. One that the arena already has, to the letter, is not added again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from django.db.models import BooleanField, ExpressionWrapper, F, Q

from arena.arenas.answers import measured_answer
from arena.arenas.models.loads import Load
from arena.arenas.models.prompts import Answer, Ending
from arena.db.bulk import LOOKUP_SIZE, chunks, insert_objects
from arena.formats.compact_index import CompactIndex
from arena.formats.records import AnswerRecord, FileKind
from arena.imports.report import ImportReport
from arena.imports.writers.matches import OwnAnswer
from arena.imports.writers.names import Names
from arena.imports.writers.prompts import PromptIndex
from arena.messages.answers import answer_digest, replies_of
from arena.messages.parts import Messages
from arena.util.batches import batches

Slot = tuple[int, int]  # a prompt and a contestant
_HAS_OPENING = ExpressionWrapper(~Q(opening=[]), BooleanField())
_KNOWN = ("pk", "sample", "load", "digest", "is_withdrawn", _HAS_OPENING)


@dataclass(slots=True)
class Offered:
    """An answer from a file, which the arena may already have."""

    row: int
    model: str
    slot: Slot
    answer: OwnAnswer
    sample: int | None = None
    is_cut_off: bool = False
    copy: int = 0  # how many equal answers came before it in the file
    endings: tuple[str, ...] = ()


@dataclass(slots=True)
class KnownAnswer:
    """An answer without its text."""

    pk: int
    sample: int
    load_id: int | None
    digest: str
    is_withdrawn: bool = False
    has_opening: bool = False


def stored_answers(slots: Iterable[Slot]) -> defaultdict[Slot, list[KnownAnswer]]:
    """Return each slot's answers, oldest first."""
    stored = defaultdict[Slot, list[KnownAnswer]](list)
    for part in batches(sorted(set(slots)), LOOKUP_SIZE // 2):
        prompts, models = map(set, zip(*part, strict=True))
        # The sum keeps SQLite from the index by model, in which it would read all their answers.
        answers = Answer.objects.alias(model=F("contestant") + 0)
        found, here = answers.filter(prompt__in=prompts, model__in=models), set(part)
        for prompt, model, *values in sorted(found.values_list("prompt", "contestant", *_KNOWN)):
            if (prompt, model) in here:
                stored[prompt, model].append(KnownAnswer(*values))
    return stored


def equal_answers(siblings: list[KnownAnswer], answer: OwnAnswer) -> list[KnownAnswer]:
    standing = [one for one in siblings if not one.is_withdrawn]
    equal = [one for one in standing if one.digest == answer.digest]
    if equal or not answer.takes_any_opening:
        return equal
    with_openings = (one for one in standing if one.has_opening or answer.opening)
    return [one for one in with_openings if _has_messages(one, answer.messages)]


def _has_messages(known: KnownAnswer, messages: Messages) -> bool:
    openings = Answer.objects.values_list("opening", flat=True)
    opening = openings.get(pk=known.pk) if known.has_opening else ()
    return known.digest == answer_digest(messages, opening)


class AnswerWriter:
    def __init__(
        self, load: Load, report: ImportReport, prompts: PromptIndex, names: Names
    ) -> None:
        self._load, self._report, self._prompts, self._names = load, report, prompts, names
        self._seen, self._copies = CompactIndex(), CompactIndex()

    def write(self, records: Sequence[AnswerRecord]) -> None:
        """Add a batch from a file of answers."""
        report = self._report
        matches = self._prompts.resolve(self._load, report, records, need_text=True)
        sound = [(one, match) for one, match in zip(records, matches, strict=True) if match]
        self._names.add_models(self._load, report, (record.model for record, _ in sound))
        offers = []
        for record, match in sound:
            slot = match.prompt.pk, self._names.models[record.model]
            if (first := self._seen.first_row(f"{slot}", record.row)) not in (None, record.row):
                report.note("Same model and prompt, kept as samples", f"{first} and {record.row}")
            answer = match.answer(record, record.messages, record.opening)
            offer = Offered(
                record.row, record.model, slot, answer, record.sample, record.is_cut_off
            )
            offer.endings = record.endings
            offer.copy = self._copies.times_before(f"{slot}{answer.digest}")
            offers.append(offer)
        report.relies_on.update(answer.load_id for answer in self.store(offers))

    def store(self, offers: Sequence[Offered]) -> list[KnownAnswer]:
        """Return the stored answer for each offer, added if it is new."""
        stored = stored_answers(offer.slot for offer in offers)
        found = []
        new: list[tuple[KnownAnswer, Answer]] = []
        for offer in offers:
            siblings = stored[offer.slot]
            equal = equal_answers(siblings, offer.answer)
            # A further run often gives the same short answer, under a number of its own.
            is_numbered_anew = offer.sample not in (None, *(one.sample for one in siblings))
            if len(equal) <= offer.copy or is_numbered_anew:
                answer = self._build(offer, siblings)
                known = KnownAnswer(0, answer.sample, answer.load_id, answer.digest)
                new.append((known, answer))
                siblings.append(known)
            else:
                known = equal[offer.copy]
            found.append(known)
        for part in chunks(new):
            self._insert(part)
        self._report.count(FileKind.ANSWERS, len(new), len(offers) - len(new))
        return found

    def _insert(self, new: list[tuple[KnownAnswer, Answer]]) -> None:
        insert_objects([answer for _, answer in new])
        # Nothing else adds answers to this load, so its newest are these.
        newest = Answer.objects.filter(load=self._load).order_by("-pk")[: len(new)]
        for (known, _), pk in zip(reversed(new), newest.values_list("pk", flat=True), strict=True):
            known.pk = pk

    def _build(self, offer: Offered, siblings: list[KnownAnswer]) -> Answer:
        messages, taken = offer.answer.messages, {answer.sample for answer in siblings}
        answer = measured_answer(
            messages,
            offer.model,
            opening=offer.answer.opening,
            load_id=self._load.pk,
            prompt_id=offer.slot[0],
            contestant_id=offer.slot[1],
            sample=next(number for number in count(offer.sample or 0) if number not in taken),
        )
        answer.endings = list(offer.endings)
        if offer.is_cut_off:
            answer.endings = [Ending.COMPLETE] * (len(replies_of(messages)) - 1) + [Ending.LENGTH]
        if answer.is_blank:
            self._report.note("Blank answer, stored but never put to a vote", offer.row)
        if answer.names_author:
            self._report.note(
                "Answer names its author, so site votes on it will not count", offer.row
            )
        loads = {sibling.load_id for sibling in siblings if not sibling.is_withdrawn}
        if loads - {None, self._load.pk}:
            self._report.note("Differs from an earlier load's answer, kept as a sample", offer.row)
        return answer
