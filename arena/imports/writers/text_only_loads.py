"""Recognising a file that an earlier version loaded, which kept only questions and replies.

Its rows now read as more than is stored, so their digests would not find them, and those loads
kept no digest of the file itself. But a file is the same one, or has grown from it, if it has a row
for everything that such a load added: the same model, last question and last reply.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from django.db.models import Q

from arena.arenas.models.arenas import Arena
from arena.arenas.models.loads import Load, PromptClaim
from arena.arenas.models.prompts import Answer, Prompt
from arena.arenas.models.scores import Score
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
    VoteRecord,
)
from arena.formats.same_item import openings_in
from arena.imports.report import ImportReport
from arena.imports.writers.matches import answers_in
from arena.imports.writers.names import Names
from arena.messages.answers import answer_digest, final_text, is_only_written, replies_of
from arena.messages.items import is_plain_item, questions_of
from arena.messages.parts import Messages
from arena.text.reasoning import final_answer
from arena.util.digests import text_digest

# What was stored in place of a part that was no text, such as "[tool_use]".
_PLACEHOLDER = re.compile(r"^\[\w+\]$", re.MULTILINE)
_ROWS_AT_ONCE = 200

RowOfModel = tuple[int, str]


@dataclass(slots=True)
class _FileRow:
    place: RowOfModel
    plain_digest: str  # of its answer; empty for a row that is more than texts
    is_taken: bool = False


@dataclass(slots=True)
class _StoredRow:
    keys: list[str]
    digest: str = ""  # of its answer


class TextOnlyLoads:
    """An arena's loads from before prompts and answers were messages."""

    def __init__(self, arena: Arena, names: Names) -> None:
        self._names = names
        self._loads = {load.pk: load for load in arena.loads.filter(is_text_only=True)}
        self._found: dict[DataFile, dict[RowOfModel, Load]] = {}

    def holder(self, file: DataFile, record: Record) -> Load | None:
        """Return the load that stored less of this record than it has. Votes go by their keys."""
        if not self._loads or isinstance(record, VoteRecord):
            return None
        if file not in self._found:
            if _is_plain(record) and not self._namesake(file):
                return None
            self._found[file] = self._recognise(file)
        return self._found[file].get(_place_of(record))

    def leave_out(
        self, file: DataFile, records: list[Record], report: ImportReport
    ) -> list[Record]:
        """Return the records that no such load holds, and report the others."""
        if not self._loads:
            return records
        kept = []
        for record in records:
            load = self.holder(file, record)
            if load is None:
                kept.append(record)
            elif _KINDS[type(record)] == file.kind:
                report.existing += 1
                report.relies_on.add(load.pk)
                report.note(_note_about(load), record.row)
        return kept

    def note_vote(self, vote: VoteRecord, load: int | None, report: ImportReport) -> None:
        """Say so if the load that has this vote stored less of it."""
        if load in self._loads and not _is_plain(vote):
            report.note(_note_about(self._loads[load]), vote.row)

    def warnings(self, file: DataFile, report: ImportReport) -> list[str]:
        """Say so if the rows that were just added may be stored twice."""
        namesake = self._namesake(file)
        if namesake is None or file.kind == FileKind.VOTES or report.existing or not report.added:
            return []
        return [
            f"An earlier version of Pairena loaded another {namesake.file_name}, and kept only "
            f"its questions and replies. If this file replaces that one, undo load "
            f"{namesake.job_id}."
        ]

    def _namesake(self, file: DataFile) -> Load | None:
        named = (load for load in self._loads.values() if load.file_name == file.name[-255:])
        return next((load for load in named if load.kind == file.kind), None)

    def _recognise(self, file: DataFile) -> dict[RowOfModel, Load]:
        loads = [load for _, load in sorted(self._loads.items()) if load.kind == file.kind]
        rows = self._rows_by_key(file) if loads else {}
        found: dict[RowOfModel, Load] = {}
        for load in loads:
            pair = _pair_prompts if file.kind == FileKind.PROMPTS else _pair_rows
            for place in pair(load, rows):
                found.setdefault(place, load)
        return found

    def _rows_by_key(self, file: DataFile) -> dict[str, list[_FileRow]]:
        """Each key's rows come last to first."""
        rows = defaultdict(list)
        for record in file.records(Lenient()):
            if isinstance(record, VoteRecord) or _KINDS[type(record)] != file.kind:
                continue
            place = _place_of(record)
            digest = answer_digest(record.messages) if isinstance(record, AnswerRecord) else "-"
            row = _FileRow(place, digest if _is_plain(record) else "")
            results = _results_of(record)
            if file.layout.name == openai_batch.OUTPUT:
                results.add("")  # a refusal was stored as a blank
            for prompt, result in product(_prompt_names(record), results):
                rows[text_digest([self._names.models.get(place[1]), prompt, result])].append(row)
        for same in rows.values():
            same.reverse()
        return rows


_KINDS = {
    PromptRecord: FileKind.PROMPTS,
    AnswerRecord: FileKind.ANSWERS,
    ScoreRecord: FileKind.SCORES,
}


def _note_about(load: Load) -> str:
    return (
        "An earlier version of Pairena stored this without its system prompt, history, documents "
        f"or tool calls. To get them, undo this load and load {load.job_id}, then load the file "
        "again"
    )


def _pair_prompts(load: Load, rows: dict[str, list[_FileRow]]) -> list[RowOfModel]:
    """Several rows may have become one prompt, but no more than the load read."""
    claimed = PromptClaim.objects.filter(load=load).values("prompt")
    prompts = Prompt.objects.filter(Q(load=load) | Q(pk__in=claimed))
    paired: dict[RowOfModel, _FileRow] = {}
    for item in prompts.values_list("messages", flat=True).iterator(_ROWS_AT_ONCE):
        same = rows.get(text_digest([None, _last_question(item), ""]))
        if not same:
            return []
        paired |= {row.place: row for row in same}
    return [place for place in sorted(paired)[: load.rows] if not paired[place].plain_digest]


def _pair_rows(load: Load, rows: dict[str, list[_FileRow]]) -> list[RowOfModel]:
    """Take a row of the file for each of the load's, or none at all if one is missing."""
    taken: list[tuple[str, _FileRow]] = []
    lessened = []
    for stored in _stored_answers(load) if load.kind == FileKind.ANSWERS else _stored_scores(load):
        found = _take(stored.keys, rows)
        if found is None:
            for key, row in reversed(taken):
                row.is_taken = False
                rows[key].append(row)
            return []
        taken.append(found)
        if found[1].plain_digest != stored.digest:
            lessened.append(found[1].place)
    return lessened


def _take(keys: list[str], rows: dict[str, list[_FileRow]]) -> tuple[str, _FileRow] | None:
    for key in keys:
        while rows.get(key):
            row = rows[key].pop()
            if not row.is_taken:
                row.is_taken = True
                return key, row
    return None


_ABOUT = ("contestant", "prompt__prompt_set", "prompt__external_id", "prompt__messages")


def _stored_answers(load: Load) -> Iterator[_StoredRow]:
    answers = Answer.objects.filter(load=load).order_by("pk")
    found = answers.values_list(*_ABOUT, "messages", "digest").iterator(_ROWS_AT_ONCE)
    for model, prompt_set, prompt_id, item, answer, digest in found:
        replies = replies_of(answer)
        result = _words(final_text(replies[-1]))
        prompts = _last_question(item, len(replies)), [prompt_set, prompt_id]
        yield _StoredRow([text_digest([model, prompt, result]) for prompt in prompts], digest)


def _stored_scores(load: Load) -> Iterator[_StoredRow]:
    scores = Score.objects.filter(load=load).order_by("pk")
    found = scores.values_list(*_ABOUT, "value").iterator(_ROWS_AT_ONCE)
    for model, prompt_set, prompt_id, item, value in found:
        prompts = _last_question(item), [prompt_set, prompt_id]
        yield _StoredRow([text_digest([model, prompt, str(value)]) for prompt in prompts], "-")


def _place_of(record: PromptRecord | AnswerRecord | ScoreRecord) -> RowOfModel:
    return record.row, "" if isinstance(record, PromptRecord) else record.model


def _prompt_names(record: PromptRecord | AnswerRecord | ScoreRecord) -> list[object]:
    """Return what the record's stored prompt may be known by."""
    fields = record.prompt
    turns = len(replies_of(record.messages)) if isinstance(record, AnswerRecord) else None
    names: list[object] = [_last_question(fields.messages, turns)] if fields.messages else []
    if not fields.messages or fields.match == PromptMatch.ID:
        names.append([fields.prompt_set, fields.prompt_id])
    return names


def _results_of(record: PromptRecord | AnswerRecord | ScoreRecord) -> set[str]:
    """Of a reply with tool calls, each layout stored all the texts or only the last."""
    if isinstance(record, PromptRecord):
        return {""}
    if isinstance(record, ScoreRecord):
        return {str(record.value)}
    reply = next(reversed(replies_of(record.messages)), ())
    texts = [final_answer(message.text) for message in reply if message.role == "assistant"]
    return set(map(_words, ("\n".join(texts), final_text(reply), *texts[-1:])))


def _last_question(item: Messages, turns: int | None = None) -> str:
    questions = map(_words, reversed(questions_of(item)[:turns]))
    return next(filter(None, questions), "")


def _words(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", _PLACEHOLDER.sub("", text)).split())


def _is_plain(record: Record) -> bool:
    fields = record.prompt
    if fields and (fields.context or not is_plain_item(fields.messages)):
        return False
    has_openings = any(opening for _, opening in openings_in(record))
    return not has_openings and all(map(is_only_written, answers_in(record)))
