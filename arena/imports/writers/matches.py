"""A row beside the stored prompt that it belongs to, and what the row keeps of its own."""

from dataclasses import dataclass
from enum import Enum, auto

from arena.formats.chats.context import with_links_kept
from arena.formats.records import (
    AnswerRecord,
    PromptFields,
    PromptMatch,
    PromptRecord,
    Record,
    ScoreRecord,
    VoteRecord,
)
from arena.imports.report import ImportReport
from arena.imports.writers.known_prompts import KnownPrompt
from arena.messages.answers import answer_digest, is_logged
from arena.messages.chats import with_context
from arena.messages.contexts import ItemDigests, has_context, question_digest, with_follow_ups
from arena.messages.items import item_digest, opening_of, requests_of
from arena.messages.parts import Messages, TextPart, parts_of

OWN_CONTEXT_NOTE = (
    "Same question with another system prompt, tools or documents, which are kept as this model's "
    "own, so that the answers meet"
)
OWN_CONVERSATION_NOTE = "Same id with another conversation, which is kept as this model's own"
PROMPT_STANDS_NOTE = (
    "The stored prompt has another system prompt, tools, documents or conversation, and stays as "
    "it is. To keep both, give them different ids or prompt sets"
)


@dataclass(slots=True)
class Wanted:
    """What one record says of its prompt."""

    record: Record
    fields: PromptFields
    digest: str
    is_private: bool
    digests: ItemDigests | None = None  # only if it may meet rows with another context

    @property
    def goes_by_text(self) -> bool:
        fields = self.fields
        return bool(self.digest) and (fields.match == PromptMatch.TEXT or not fields.prompt_id)


class Difference(Enum):
    NONE = auto()
    CONTEXT = auto()  # only the system prompt, tools or documents
    QUESTION = auto()


@dataclass(slots=True)
class OwnAnswer:
    """An answer as it is stored under its prompt."""

    messages: Messages
    opening: Messages
    digest: str
    # Its row does not say what the model was given, so it is any stored answer with its messages.
    takes_any_opening: bool


@dataclass(slots=True)
class Match:
    """A row's prompt, and the row's own item if that is another."""

    prompt: KnownPrompt
    own_item: Messages = ()

    def answer(self, record: Record, messages: Messages, opening: Messages) -> OwnAnswer:
        """Return one of the record's answers, for which it may state an `opening`."""
        takes_any_opening = not opening and _leaves_context_open(record)
        if record.prompt and not record.prompt.messages and not opening:
            messages = self._with_links_kept(messages, record.prompt.context)
        if self.own_item:
            opening = opening or opening_of(self.own_item)
            messages = self._with_own_follow_ups(messages)
        if opening and item_digest(opening) == self.prompt.opening_digest:
            opening = ()
        return OwnAnswer(messages, opening, answer_digest(messages, opening), takes_any_opening)

    def _with_links_kept(self, answer: Messages, context: Messages) -> Messages:
        """A row with only an id numbered its documents without those of the prompt."""
        texts = parts_of(answer, TextPart)
        if not self.prompt.digest or not any(text.citations for text in texts):
            return answer
        return with_links_kept(answer, context, self.own_item or self.prompt.read_item())

    def _with_own_follow_ups(self, answer: Messages) -> Messages:
        follow_ups = requests_of(self.own_item)[1:]
        if not follow_ups or is_logged(answer):
            return answer
        stored = requests_of(self.prompt.read_item())[1 : len(follow_ups) + 1]
        are_the_prompts = list(map(item_digest, follow_ups)) == list(map(item_digest, stored))
        return answer if are_the_prompts else with_follow_ups(answer, follow_ups)


def _leaves_context_open(record: Record) -> bool:
    """A vote may quote the question alone, where an answer's row would give all."""
    fields = record.prompt
    if fields is None or fields.context or fields.is_exact:
        return False
    if isinstance(record, VoteRecord):
        return not has_context(fields.messages)
    return not fields.messages


def asks_something_else(wanted: Wanted, known: KnownPrompt) -> bool:
    """Tell whether a row has another question than its prompt, where the two must agree."""
    fields = wanted.fields
    if wanted.digest in ("", known.digest) or not known.digest:
        return False
    if fields.match in (PromptMatch.ID, PromptMatch.CONVERSATION):
        return False
    only_opening = any(map(is_logged, answers_in(wanted.record)))
    return _difference(known, fields.messages, wanted.digest, only_opening) == Difference.QUESTION


def compare(report: ImportReport, wanted: Wanted, known: KnownPrompt) -> Match:
    """Say how a row differs from its prompt, and return what it keeps of its own."""
    fields, record = wanted.fields, wanted.record
    item, digest = fields.messages, wanted.digest
    if fields.context and known.digest and not item:
        item = with_context(known.read_item(), fields.context)
        digest = item_digest(item)
    if digest in ("", known.digest) or not known.digest:
        return Match(known)
    answers = answers_in(record)
    found = _difference(known, item, digest, only_opening=any(map(is_logged, answers)))
    if found == Difference.QUESTION and fields.match == PromptMatch.ID and fields.messages:
        return Match(known)  # a model's own template is not for voters to see
    if found != Difference.NONE:
        _note_difference(report, record, item, found)
    return Match(known, item)


def _difference(known: KnownPrompt, item: Messages, digest: str, only_opening: bool) -> Difference:
    """Compare a row's item with a stored prompt. A row may give just the first of its turns."""
    if digest == known.opening_digest:
        return Difference.NONE
    opening = opening_of(item)
    if only_opening or opening == item:
        if item_digest(opening) == known.opening_digest:
            return Difference.NONE
        is_same_question = question_digest(opening) == _opening_question(known)
    else:
        is_same_question = question_digest(item) == (known.question_digest or known.digest)
    return Difference.CONTEXT if is_same_question else Difference.QUESTION


def _opening_question(known: KnownPrompt) -> str:
    if not known.question_digest:
        return known.opening_digest
    if not known.has_follow_ups:
        return known.question_digest
    return question_digest(opening_of(known.read_item()))


def _note_difference(
    report: ImportReport, record: Record, item: Messages, found: Difference
) -> None:
    is_context = found == Difference.CONTEXT
    if isinstance(record, ScoreRecord) and record.answer:
        return  # its answer has the note
    if answers_in(record):
        report.note(OWN_CONTEXT_NOTE if is_context else OWN_CONVERSATION_NOTE, record.row)
    elif has_context(item) or not is_context:
        report.note(PROMPT_STANDS_NOTE, record.row)


def answers_in(record: Record) -> list[Messages]:
    if isinstance(record, PromptRecord):
        return []
    if isinstance(record, VoteRecord):
        return list(filter(None, (record.answer_a, record.answer_b)))
    answer = record.messages if isinstance(record, AnswerRecord) else record.answer
    return [answer] if answer else []
