"""Adding answers. One that the arena already has, to the letter, is not added again."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from arena.actions.loading.names import Names
from arena.actions.loading.prompts import PromptIndex
from arena.actions.loading.report import Report
from arena.formats.records import AnswerRecord
from arena.formats.row import BadRow, quoted, text_digest
from arena.models import Answer, Load
from arena.text.identity import names_its_author
from arena.text.reasoning import final_answer
from arena.text.style import style_of_answer

Slot = tuple[int, int]  # a prompt and a contestant


@dataclass(frozen=True)
class Offered:
    record: AnswerRecord
    slot: Slot
    copy: int = 0  # how many equal answers came before it in the file


class AnswerWriter:
    def __init__(self, load: Load, report: Report, prompts: PromptIndex, names: Names) -> None:
        self._load, self._report, self._prompts, self._names = load, report, prompts, names
        self._first_rows: dict[Slot, int] = {}
        self._copies: Counter[tuple[Slot, str]] = Counter()

    def write(self, records: Sequence[AnswerRecord]) -> None:
        """Add a batch from a file of answers."""
        report = self._report
        self._names.add_models(self._load, report, (record.model for record in records))
        wanted = [(record.row, record.prompt) for record in records]
        offers = []
        for record, prompt in zip(
            records, self._prompts.resolve(self._load, report, wanted), strict=True
        ):
            if not prompt.digest:
                raise BadRow(
                    record.row,
                    f"no prompt has the id {quoted(record.prompt.prompt_id)}. Load the file of "
                    "prompts first or together with this one, or add a prompt column.",
                )
            slot = prompt.pk, self._names.models[record.model]
            if (first := self._first_rows.setdefault(slot, record.row)) != record.row:
                report.note("Same model and prompt, kept as samples", f"{first} and {record.row}")
            text = slot, text_digest(record.turns)
            offers.append(Offered(record, slot, self._copies[text]))
            self._copies[text] += 1
        _, added = self.store(offers)
        report.added += added
        report.existing += len(records) - added

    def store(self, offers: Sequence[Offered]) -> tuple[list[Answer], int]:
        """The stored answer for each offer, and how many of them are new."""
        stored = self._stored({offer.slot for offer in offers})
        found = []
        new: list[Answer] = []
        for offer in offers:
            siblings, digest = stored[offer.slot], text_digest(offer.record.turns)
            equal = [answer for answer in siblings if answer.digest == digest]
            if len(equal) <= offer.copy:
                answer = self._build(offer, digest, siblings)
                for group in (new, siblings, equal):
                    group.append(answer)
            found.append(equal[offer.copy])
        Answer.objects.bulk_create(new)
        return found, len(new)

    def _stored(self, slots: set[Slot]) -> defaultdict[Slot, list[Answer]]:
        answers = Answer.objects.filter(
            prompt__in={prompt for prompt, _ in slots},
            contestant__in={contestant for _, contestant in slots},
        )
        stored = defaultdict(list)
        for answer in answers.defer("turns").order_by("pk"):
            stored[answer.prompt_id, answer.contestant_id].append(answer)
        return stored

    def _build(self, offer: Offered, digest: str, siblings: list[Answer]) -> Answer:
        record, taken = offer.record, {answer.sample for answer in siblings}
        shown = [final_answer(turn) for turn in record.turns]
        answer = Answer(
            load=self._load,
            prompt_id=offer.slot[0],
            contestant_id=offer.slot[1],
            sample=next(number for number in count(record.sample or 0) if number not in taken),
            turns=record.turns,
            digest=digest,
            wording=text_digest(shown[0].split()),
            style=style_of_answer(record.turns),
            is_blank=not all(map(str.strip, shown)),
            names_author=any(names_its_author(turn, record.model) for turn in shown),
        )
        if answer.is_blank:
            self._report.note("Blank answer, stored but never put to a vote", record.row)
        if answer.names_author:
            self._report.note(
                "Answer names its author, so site votes on it will not count", record.row
            )
        if any(sibling.load_id not in (None, self._load.pk) for sibling in siblings):
            self._report.note("Differs from an earlier load's answer, kept as a sample", record.row)
        return answer
