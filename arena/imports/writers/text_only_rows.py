"""Pairing a file's rows with those that a load by an earlier version stored as plain texts.

Such a load kept no digest of its file, and its rows' digests are of less than is read today. But a
file is the same one, or has grown from it, if it has a row for everything that the load added: one
with the same model, last question and last result.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from django.db.models import Q

from arena.arenas.models.loads import Load, PromptClaim
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
from arena.formats.chats.messages import read_if_chat
from arena.formats.layouts import openai_batch
from arena.formats.reader import DataFile
from arena.formats.reading import Lenient
from arena.formats.records import (
    AnswerRecord,
    FileKind,
    PromptMatch,
    PromptRecord,
    Record,
    ScoreRecord,
)
from arena.formats.row import Row
from arena.formats.same_item import openings_in
from arena.imports.writers.matches import answers_in
from arena.messages.answers import (
    answer_digest,
    final_text,
    is_only_written,
    replies_of,
    step_count,
)
from arena.messages.items import is_plain_item, item_digest, opening_of, questions_of
from arena.messages.parts import Messages
from arena.text.reasoning import final_answer
from arena.util.digests import text_digest

RECORD_TYPES = {
    FileKind.PROMPTS: PromptRecord,
    FileKind.ANSWERS: AnswerRecord,
    FileKind.SCORES: ScoreRecord,
}
# What was stored in place of a part that was no text, such as "[tool_use]".
_PLACEHOLDER = re.compile(r"^\[\w+\]$", re.MULTILINE)
_ANY_CALL = "any call"  # no text's words, as those have no spaces
_ROWS_AT_ONCE = 200
_OF_PROMPT = [f"prompt__{name}" for name in ("prompt_set", "external_id", "messages")]

NoVote = PromptRecord | AnswerRecord | ScoreRecord
Place = tuple[int, str]  # a row's number, and a model in it


@dataclass(slots=True)
class _FileRow:
    place: Place
    is_plain: bool
    opening_digest: str  # empty if its prompt goes by the id alone
    answer_digest: str
    is_taken: bool = False

    def is_stored_whole(self, item: Messages, answer_digest: str = "") -> bool:
        if not self.is_plain or answer_digest != self.answer_digest:
            return False
        return self.opening_digest in ("", item_digest(opening_of(item)))


@dataclass(slots=True)
class _StoredRow:
    keys: list[str]
    item: Messages
    answer_digest: str = ""


class FileRows:
    """A file's rows, by what a load of texts would have kept of them."""

    def __init__(self, file: DataFile, models: dict[str, int]) -> None:
        self._by_key: dict[str, list[_FileRow]] = defaultdict(list)
        # A refusal in a batch was stored as a blank.
        also = {""} if file.layout.name == openai_batch.OUTPUT else set()
        for record in file.records(Lenient()):
            if isinstance(record, NoVote) and type(record) is RECORD_TYPES[file.kind]:
                row = _file_row(record)
                model = models.get(row.place[1])
                for key in _keys(model, _prompt_names(record), _results(record) | also):
                    self._by_key[key].append(row)
        for rows in self._by_key.values():
            rows.reverse()  # they are taken from the end

    def cut_down_by(self, load: Load) -> list[Place]:
        """Return the rows of which the load stored only a part; none if it read another file."""
        if load.kind == FileKind.PROMPTS:
            return self._pair_prompts(load)
        stored = _stored_answers(load) if load.kind == FileKind.ANSWERS else _stored_scores(load)
        return self._pair_one_to_one(stored)

    def _pair_prompts(self, load: Load) -> list[Place]:
        """Several rows may have become one prompt, but no more than the load read."""
        claimed = PromptClaim.objects.filter(load=load).values("prompt")
        prompts = Prompt.objects.filter(Q(load=load) | Q(pk__in=claimed))
        is_whole: dict[Place, bool] = {}
        for item in prompts.values_list("messages", flat=True).iterator(_ROWS_AT_ONCE):
            [key] = _keys(None, [_stored_question(item)], {""})
            if key not in self._by_key:
                return []
            for row in self._by_key[key]:
                is_whole[row.place] = is_whole.get(row.place) or row.is_stored_whole(item)
        return [place for place in sorted(is_whole)[: load.rows] if not is_whole[place]]

    def _pair_one_to_one(self, stored_rows: Iterator[_StoredRow]) -> list[Place]:
        taken: list[tuple[str, _FileRow]] = []
        cut_down = []
        for stored in stored_rows:
            found = self._take(stored.keys)
            if found is None:
                self._put_back(taken)
                return []
            taken.append(found)
            _, row = found
            if not row.is_stored_whole(stored.item, stored.answer_digest):
                cut_down.append(row.place)
        return cut_down

    def _take(self, keys: list[str]) -> tuple[str, _FileRow] | None:
        for key in keys:
            while self._by_key.get(key):
                row = self._by_key[key].pop()
                if not row.is_taken:
                    row.is_taken = True
                    return key, row
        return None

    def _put_back(self, taken: list[tuple[str, _FileRow]]) -> None:
        for key, row in reversed(taken):
            row.is_taken = False
            self._by_key[key].append(row)


def place_of(record: NoVote) -> Place:
    return record.row, "" if isinstance(record, PromptRecord) else record.model


def is_plain(record: Record) -> bool:
    """Tell whether the record is no more than a question and a reply in each turn."""
    fields = record.prompt
    if fields and (fields.context or not is_plain_item(fields.messages)):
        return False
    has_openings = any(opening for _, opening in openings_in(record))
    return not has_openings and all(map(is_only_written, answers_in(record)))


def _keys(model: int | None, prompts: list[object], results: Iterable[str]) -> list[str]:
    return [text_digest([model, *pair]) for pair in product(prompts, sorted(results))]


def _file_row(record: NoVote) -> _FileRow:
    fields = record.prompt
    goes_by_id = not fields.messages or fields.match == PromptMatch.ID
    return _FileRow(
        place_of(record),
        is_plain(record),
        "" if goes_by_id else item_digest(opening_of(fields.messages)),
        answer_digest(record.messages) if isinstance(record, AnswerRecord) else "",
    )


def _prompt_names(record: NoVote) -> list[object]:
    """Return what the record's stored prompt may be known by."""
    fields = record.prompt
    turns = len(replies_of(record.messages)) if isinstance(record, AnswerRecord) else None
    names: list[object] = [_last_question(fields.messages, turns)] if fields.messages else []
    if not fields.messages or fields.match == PromptMatch.ID:
        names.append([fields.prompt_set, fields.prompt_id])
    return names


def _results(record: NoVote) -> set[str]:
    """Of a reply with tool calls, a layout stored all the texts, the last, or the calls' JSON."""
    if isinstance(record, PromptRecord):
        return {""}
    if isinstance(record, ScoreRecord):
        return {str(record.value)}
    reply = next(reversed(replies_of(record.messages)), ())
    texts = [final_answer(message.text) for message in reply if message.role == "assistant"]
    results = set(map(_words, ("\n".join(texts), final_text(reply), *texts[-1:])))
    return results | {_ANY_CALL} if step_count(reply) else results


def _stored_answers(load: Load) -> Iterator[_StoredRow]:
    answers = Answer.objects.filter(load=load).order_by("pk")
    found = answers.values_list("contestant", *_OF_PROMPT, "messages", "digest")
    for model, prompt_set, prompt_id, item, answer, digest in found.iterator(_ROWS_AT_ONCE):
        replies = replies_of(answer)
        text = _words(final_text(replies[-1]))
        results = {text, _ANY_CALL} if '"function":' in text else {text}
        prompts: list[object] = [_stored_question(item, len(replies)), [prompt_set, prompt_id]]
        yield _StoredRow(_keys(model, prompts, results), item, digest)


def _stored_scores(load: Load) -> Iterator[_StoredRow]:
    scores = Score.objects.filter(load=load).order_by("pk")
    found = scores.values_list("contestant", *_OF_PROMPT, "value")
    for model, prompt_set, prompt_id, item, value in found.iterator(_ROWS_AT_ONCE):
        prompts: list[object] = [_stored_question(item), [prompt_set, prompt_id]]
        yield _StoredRow(_keys(model, prompts, {str(value)}), item)


def _stored_question(item: Messages, turns: int | None = None) -> str:
    """Some tools log a chat as JSON, and that was stored as the question."""
    chat = read_if_chat(Row(0, {}), item[0].text, "prompt") if len(item) == 1 else ()
    return _last_question(chat or item, turns)


def _last_question(item: Messages, turns: int | None) -> str:
    questions = map(_words, reversed(questions_of(item)[:turns]))
    return next(filter(None, questions), "")


def _words(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", _PLACEHOLDER.sub("", text)).split())
