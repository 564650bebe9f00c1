"""Where rows without an id meet, by the rule in `same_item`, among a load's and the arena's."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from django.db.models import QuerySet

from arena.arenas.models.arenas import Arena
from arena.arenas.models.prompts import Answer, Prompt
from arena.db.bulk import chunks
from arena.formats.compact_index import CompactIndex
from arena.formats.reader import DataFile
from arena.formats.records import Record
from arena.formats.same_item import (
    BY_DOCUMENTS,
    BY_QUESTION,
    NO_MODEL,
    SameItems,
    group_of,
    openings_in,
)
from arena.imports.writers.names import Names
from arena.messages.contexts import ItemDigests, digests_of, question_digest
from arena.messages.parts import Messages
from arena.messages.shared_item import with_opening
from arena.util.batches import batches

# Their texts are read, and may be long.
PROMPTS_AT_ONCE = 100
_DIGEST_SIZE = 16

RecordsAhead = Callable[[], Iterable[tuple[DataFile, Record]]]


class Meetings:
    """The open prompts of one load, or its private ones. Making this reads all its records."""

    def __init__(
        self, arena: Arena, names: Names, is_private: bool, ahead: Iterable[tuple[DataFile, Record]]
    ) -> None:
        self._arena, self._names, self._is_private = arena, names, is_private
        self._same_items = SameItems(self._model_called)
        # The digest of the prompt for each group of items, and for each stored answer's own item.
        self._prompts = CompactIndex()
        self._joined = CompactIndex()  # the groups in which stored answers have met
        for questions in chunks(self._new_questions(ahead)):
            for part in batches(self._stored_with(questions), PROMPTS_AT_ONCE):
                self._add_stored(part)

    def prompt_for(self, record: Record, digests: ItemDigests) -> str:
        """Return the digest of the prompt that a row belongs to, which may be the row's own."""
        # An answer stays where it was put, whatever has come to light since.
        keys = [_own_key(self._model_called(model), digests) for model, _ in openings_in(record)]
        keys.append(group_of(digests, self._same_items.level(digests)))
        for key in keys:
            found = self._prompts.note(key, _DIGEST_SIZE)
            if found:
                return found.hex()
        return digests.whole

    def add_prompt(self, digests: ItemDigests) -> None:
        for level in (BY_QUESTION, BY_DOCUMENTS):
            self._prompts.earlier(group_of(digests, level), bytes.fromhex(digests.whole))

    def would_part_stored_answers(self, digests: ItemDigests) -> bool:
        """Tell whether answers to this question met that would not, had they come with this row."""
        levels = range(self._same_items.level(digests))
        return any(group_of(digests, level) in self._joined for level in levels)

    def _model_called(self, name: str) -> Hashable:
        return self._names.models.get(name, name)

    def _new_questions(self, ahead: Iterable[tuple[DataFile, Record]]) -> Iterator[str]:
        """Take note of each record, and yield each question's digest once."""
        seen = CompactIndex()
        for file, record in ahead:
            self._same_items.add_record(file, record)
            if record.prompt and record.prompt.messages:
                question = question_digest(record.prompt.messages)
                if seen.earlier(question) is None:
                    yield question

    def _stored_with(self, questions: list[str]) -> list[int]:
        columns = "pk", "arena", "is_private"
        found = [
            *Prompt.objects.filter(digest__in=questions).values_list(*columns),
            *prompts_with_context(self._arena)
            .filter(question_digest__in=questions)
            .values_list(*columns),
        ]
        wanted = [self._arena.pk, self._is_private]
        return sorted(pk for pk, *place in found if place == wanted)

    def _add_stored(self, prompts: list[int]) -> None:
        stored = Prompt.objects.filter(pk__in=prompts).order_by("pk")
        items: dict[int, Messages] = dict(stored.values_list("pk", "messages"))
        digests = {pk: digests_of(item) for pk, item in items.items()}
        for shared in digests.values():
            self._same_items.add(NO_MODEL, shared)
            self.add_prompt(shared)
        answers = Answer.objects.filter(prompt__in=prompts, is_withdrawn=False)
        for prompt, model, opening in answers.values_list("prompt", "contestant", "opening"):
            shared = digests[prompt]
            own = digests_of(with_opening(items[prompt], opening)) if opening else shared
            self._same_items.add(model, own)
            if opening:
                self._prompts.earlier(_own_key(model, own), bytes.fromhex(shared.whole))
                level = BY_DOCUMENTS if own.with_documents == shared.with_documents else BY_QUESTION
                self._joined.add(group_of(own, level))


def prompts_with_context(arena: Arena) -> QuerySet[Prompt]:
    """The condition is that of the index, which is partial."""
    return arena.prompts.exclude(question_digest="")


def _own_key(model: Hashable, digests: ItemDigests) -> str:
    return f"{digests.whole}{model!r}"
