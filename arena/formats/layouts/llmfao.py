"""LLMFAO's prompts, models and answers, and its comparisons, which refer to those by number."""

import re

from arena.formats import plain
from arena.formats.layouts import left_right
from arena.formats.records import AnswerRecord, PromptRecord, Record, SourceKind, VoteRecord
from arena.formats.row import Row


def read_prompt(row: Row) -> list[PromptRecord]:
    cells = {"prompt_id": row.raw("id"), "prompt": row.raw("text"), "category": row.raw("type")}
    return plain.read_prompt(row.filled(**cells))


def read_model(row: Row) -> list[Record]:
    return row.skip("A model's details, which the answers and votes do not need")


def read_result(row: Row) -> list[AnswerRecord]:
    cells = {"prompt_id": row.raw("prompt"), "answer": row.raw("result")}
    named = row.without("model", "prompt").filled(model=row.required_name("name"), **cells)
    return plain.read_answer(named)


def read_comparison(row: Row) -> list[VoteRecord]:
    """The files that name no worker are a model's."""
    [vote] = left_right.read_vote(row)
    vote.on_stored_answers = True
    if not row.first_of("worker", "voter", "source_kind"):
        vote.source_kind = SourceKind.JUDGE
    return [vote]


def source_name(stem: str) -> str:
    return re.sub(r"(?<=.)-crowd-comparisons$", "", stem)
