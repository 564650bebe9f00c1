"""PandaLM's test set, with three people's labels a pair, and a judge's verdicts on those pairs."""

import re
from dataclasses import replace

from arena.formats import plain
from arena.formats.layouts.alpaca_eval import instruction_of
from arena.formats.reading import FileReading
from arena.formats.records import PromptMatch, SourceKind, VoteRecord
from arena.formats.row import Row
from arena.util.digests import text_digest
from arena.util.errors import UserError
from arena.util.names import quoted

PAIRS, PAIRS_FILE = "PandaLM", "testset-v1.json"
VERDICT_COLUMNS = ("gpt_result", "pandalm_result")
_WINNERS = {"1": "model_a", "2": "model_b", "0": "tie", "tie": "tie"}


def read_labels(row: Row) -> list[VoteRecord]:
    votes = []
    for annotator in filter(re.compile(r"annotator\d+").fullmatch, row.cells):
        if not (label := row.identifier(annotator).casefold()):
            row.skip("A missing label")
        elif label not in _WINNERS:
            raise row.error(f"{annotator} is {quoted(label)}; use 1, 2, or 0 for a tie.")
        else:
            votes += _vote(row.filled(**_pair(row), voter=annotator), label)
    return votes


def read_verdict(row: Row) -> list[VoteRecord]:
    if (pair := row.reading.once(_pairs).get(row.identifier("idx"))) is None:
        raise row.error(f"no pair in {PAIRS_FILE} has the idx {quoted(row.identifier('idx'))}.")
    if (label := row.identifier(row.first_of(*VERDICT_COLUMNS)).casefold()) not in _WINNERS:
        return row.skip("No readable verdict")
    return _vote(row.filled(**_pair(pair), source_kind=SourceKind.JUDGE), label)


def judge_name(stem: str) -> str:
    return re.sub(r"[-_]testset.*", "", stem)


def _vote(row: Row, label: str) -> list[VoteRecord]:
    told_apart_by = [row.identifier(field) for field in ("idx", "voter", "model_a", "model_b")]
    digest = text_digest([*told_apart_by, row.text("prompt"), _WINNERS[label]])
    votes = plain.read_logged_vote(row.filled(winner=_WINNERS[label]), PromptMatch.BOTH)
    return [replace(vote, digest=digest) for vote in votes]


def _pair(row: Row) -> dict[str, object]:
    models = row.name("cmp_key").split("_")
    if len(models) != 2:
        raise row.error(f"cmp_key is {quoted(row.name('cmp_key'))}, not two names joined by _.")
    return {
        "model_a": models[0],
        "model_b": models[1],
        "prompt": instruction_of(row),
        "category": row.raw("motivation_app"),
        "answer_a_turns": [row.raw("response1")],
        "answer_b_turns": [row.raw("response2")],
    }


def _pairs(reading: FileReading) -> dict[str, Row]:
    files = reading.companions(PAIRS, PAIRS_FILE)
    if not files:
        raise UserError(f"these verdicts name no models. Give {PAIRS_FILE} together with them.")
    return {row.identifier("idx"): row for rows in files for row in rows}
