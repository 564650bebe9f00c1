"""Which rows without an id are one item.

An item is everything that was given, so one question about two documents is two items. But if
each model has a question with one context only, that context is the model's own and the rows meet.
Failing that, rows with the same documents meet if each model has those with one system prompt.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator

from arena.formats.compact_index import CompactIndex
from arena.formats.reader import DataFile
from arena.formats.reading import Lenient
from arena.formats.records import (
    AnswerRecord,
    FileKind,
    PromptFields,
    PromptRecord,
    Record,
    VoteRecord,
)
from arena.messages.contexts import ItemDigests, digests_of, has_context
from arena.messages.parts import Messages
from arena.messages.shared_item import with_opening

# These are places in ItemDigests.
BY_QUESTION, BY_DOCUMENTS, BY_EVERYTHING = range(3)
# Holds the prompts that are items in their own right, whichever model answers them.
NO_MODEL = None


class SameItems:
    """Once it has been told who was given what, this tells how much two rows must share to meet.

    Args:
        model_called: Tells models apart by their names in a file.
    """

    def __init__(self, model_called: Callable[[str], Hashable] = str) -> None:
        self._model_called = model_called
        self._first_given = CompactIndex()
        self._divided = CompactIndex()
        self._answered = CompactIndex()

    def add(self, holder: Hashable, digests: ItemDigests) -> None:
        """Take note of an item. Two items of one holder, such as a model, never meet."""
        whole = bytes.fromhex(digests.whole)[:8]
        for level in (BY_QUESTION, BY_DOCUMENTS):
            group = group_of(digests, level)
            if self._first_given.earlier(f"{group}{holder!r}", whole) not in (None, whole):
                self._divided.add(group)

    def add_record(self, file: DataFile, record: Record) -> None:
        """Take note of a record. Prompts must come last, as they do from `records_ahead`."""
        if record.prompt is None or not record.prompt.messages:
            return
        item = record.prompt.messages
        if isinstance(record, PromptRecord):
            digests = digests_of(item)
            self.add(file, digests)
            # A batch's input, by contrast, only repeats what the model of its output was given.
            if has_context(item) and digests.whole not in self._answered:
                self.add(NO_MODEL, digests)
            return
        for model, opening in openings_in(record):
            given = with_opening(item, opening)
            # A vote or a score may name the question and leave out the rest.
            if isinstance(record, AnswerRecord) or has_context(given):
                digests = digests_of(given)
                self.add(self._model_called(model), digests)
                self._answered.add(digests.whole)
        is_shared = isinstance(record, VoteRecord) and not (record.opening_a or record.opening_b)
        if is_shared and has_context(item):
            self.add(file, digests_of(item))

    def level(self, digests: ItemDigests) -> int:
        """Return which of its digests another row must share to meet this one."""
        for level in (BY_QUESTION, BY_DOCUMENTS):
            if group_of(digests, level) not in self._divided:
                return level
        return BY_EVERYTHING


def group_of(digests: ItemDigests, level: int) -> str:
    return f"{level}{digests[level]}"


def openings_in(record: Record) -> list[tuple[str, Messages]]:
    """Return each model of a record, with the opening of its own that the record gives it."""
    if isinstance(record, PromptRecord):
        return []
    if isinstance(record, VoteRecord):
        return [(record.model_a, record.opening_a), (record.model_b, record.opening_b)]
    return [(record.model, record.opening)]


def records_ahead(files: Iterable[DataFile]) -> Iterator[tuple[DataFile, Record]]:
    """Read the files that may hold items, leaving bad rows to the pass that counts."""
    for file in sorted(files, key=lambda file: file.kind == FileKind.PROMPTS):
        has_only_ids = file.as_plain and file.needs_prompts
        if not has_only_ids:
            for record in file.records(Lenient()):
                yield file, record


class ItemKeys:
    """The rule for files that are read without an arena. It looks ahead at the first context."""

    def __init__(self, files: Iterable[DataFile]) -> None:
        self._files = files
        self._same_items: SameItems | None = None

    def key(self, prompt: PromptFields) -> str:
        """Return what the rows of one item have in common, which is empty if there is no text."""
        if prompt.is_exact or not has_context(prompt.messages):
            return prompt.digest
        if self._same_items is None:
            self._same_items = SameItems()
            for file, record in records_ahead(self._files):
                self._same_items.add_record(file, record)
        digests = digests_of(prompt.messages)
        return digests[self._same_items.level(digests)]
