"""The samples of an Inspect AI log, with a score from each of its scorers."""

from typing import Any

from arena.formats import plain
from arena.formats.json_cells import dig
from arena.formats.multiple_choice import Chat, content_text, read_chat, with_options
from arena.formats.records import AnswerRecord, Record, ScoreRecord
from arena.formats.row import BadRow, Row
from arena.messages.answers import written_texts
from arena.util.names import quoted, tidy_name

# Correct, partly so, incorrect, no answer. These are not the letters of options.
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_ATTACHED = "attachment://"


def read_sample(row: Row) -> list[Record]:
    output = dig(row.raw("output"), "choices", 0, "message", "content")
    if row.raw("error") and output is None:
        return row.skip("A sample that ended in an error")
    run, asked = row.reading.document.get("eval"), _resolved(row, row.raw("input"))
    chat = read_chat(row, asked, "input") if isinstance(asked, list) else Chat([asked], [])
    *earlier, last = [row.as_text(turn, "input") for turn in chat.prompts] or [""]
    text = content_text(row, _resolved(row, output), "output")
    target = row.raw("target")
    targets = (
        row.as_text(one, "target") for one in (target if isinstance(target, list) else [target])
    )
    [answer] = plain.read_answer(
        row.filled(
            model=row.reading.options.model or dig(run, "model") or dig(row.raw("output"), "model"),
            prompt_set=dig(run, "task"),
            prompt_id=row.raw("id"),
            prompt_turns=[*earlier, with_options(row, last, row.items("choices"))],
            reference="\n".join(targets),
            sample=str(max((row.decimal("epoch") or 1) - 1, 0)),
            answer_turns=[*chat.answers[: len(earlier)], text],
        )
    )
    return [answer, *_scores(row, answer)]


def _scores(row: Row, answer: AnswerRecord) -> list[ScoreRecord]:
    scores, given = [], row.raw("scores")
    for scorer, found in given.items() if isinstance(given, dict) else []:
        score = row.part(_resolved(row, found), "scores")
        why, value = score.text("explanation"), score.raw("value")
        parts = value.items() if isinstance(value, dict) else [("", value)]
        for part, one in parts:
            number = _number(row, one)
            reason = f"The score was {quoted(one)}." if number is None else why
            name = tidy_name(row.as_text(f"{scorer} {part}", "scores"))[:100]
            scores.append(
                plain.score_for(
                    answer, number, name,
                    "" if reason in written_texts(answer.messages) else reason,
                    score.text("answer"),
                )
            )  # fmt: skip
    return scores


def _number(row: Row, value: Any) -> float | None:
    if isinstance(value, str) and value in _GRADES:
        return _GRADES[value]
    try:
        return plain.score_value(row.with_cells({"score": value}), "score")
    except BadRow:
        return None


def _resolved(row: Row, value: Any) -> Any:
    """A log keeps each long text once, and points to it."""
    if isinstance(value, str) and value.startswith(_ATTACHED):
        return dig(row.raw("attachments"), value.removeprefix(_ATTACHED)) or value
    if isinstance(value, list):
        return [_resolved(row, one) for one in value]
    if isinstance(value, dict):
        return {key: _resolved(row, one) for key, one in value.items()}
    return value
