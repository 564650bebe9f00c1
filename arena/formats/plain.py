"""The plain columns: Pairena's own layout for prompts, answers, scores and votes."""

from dataclasses import replace
from functools import lru_cache

from arena.formats.chats.context import CONTEXT_COLUMNS, with_columns
from arena.formats.model_names import model_of
from arena.formats.plain_messages import answer_in, item_in, opening_in, texts_in
from arena.formats.records import (
    ENDINGS,
    AnswerRecord,
    PromptFields,
    PromptMatch,
    PromptRecord,
    Record,
    ScoreRecord,
    SourceKind,
    VoteRecord,
    split_source,
)
from arena.formats.row import BadRow, Disputed, Row
from arena.formats.winners import outcome_of
from arena.messages.items import requests_of
from arena.messages.parts import Messages
from arena.text.identity import looks_like_model
from arena.util.digests import text_digest
from arena.util.names import column_key, quoted
from arena.util.numbers import is_ambiguous

PROMPT_COLUMNS = (
    "prompt_set",
    "prompt_id",
    "prompt",
    "prompt_turns",
    "category",
    "reference",
    "reference_turns",
)
PRIVATE = "private_prompt"
# All that bears on which prompt a row is about.
ITEM_COLUMNS = (*PROMPT_COLUMNS, "prompt_messages", *CONTEXT_COLUMNS)
# A row with one of these has its prompt's text.
QUESTION_COLUMNS = ("prompt", "prompt_turns", "prompt_messages")
SIDE_MESSAGES_COLUMNS = (
    *("answer_a_messages", "answer_b_messages", "answer_a_opening", "answer_b_opening"),
)
ANSWER_COLUMNS = (
    *("model", *PROMPT_COLUMNS, "sample", "answer", "answer_turns", "cluster", PRIVATE),
    *("prompt_messages", "answer_messages", "answer_opening", "ending_turns"),
)
VOTE_COLUMNS = (
    *("model_a", "model_b", "winner"),
    *PROMPT_COLUMNS,
    *("voter", "time", "vote_id", "answer_a", "answer_b", "answer_a_turns", "answer_b_turns"),
    *("source", "source_kind", "excluded", "blind", "weight", "share_a", PRIVATE),
    *("prompt_messages", *SIDE_MESSAGES_COLUMNS),
)
SCORE_COLUMNS = (
    *("model", *PROMPT_COLUMNS, "sample", "score"),
    *("source", "source_kind", "reason", "extracted", "valid_answer", "cluster", PRIVATE),
    "prompt_messages",
)
FIELDS = tuple(
    dict.fromkeys((*ANSWER_COLUMNS, *CONTEXT_COLUMNS, *VOTE_COLUMNS, *SCORE_COLUMNS, "messages"))
)
STANDING_COLUMNS = ("source", "source_kind", "excluded", "blind", "judge")
MAX_SAMPLE = 1_000_000
MAX_WEIGHT = 1e9
_VERDICTS = {
    **dict.fromkeys(("true", "yes", "pass", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "fail", "incorrect"), 0.0),
}
# Most files of votes lack whole groups of columns, which then take no time.
_STANDING, _WEIGHING, _ANSWERS, _ABOUT_PROMPT, _CONTEXT, _OPENINGS, _REFERENCE = (
    frozenset(map(column_key, names))
    for names in (
        STANDING_COLUMNS,
        ("weight", "share_a"),
        [f"answer_{side}{form}" for side in "ab" for form in ("", "_turns", "_messages")],
        {*ITEM_COLUMNS, "cluster", PRIVATE} - {"prompt_id"},
        CONTEXT_COLUMNS,
        ("answer_opening", "answer_a_opening", "answer_b_opening"),
        ("reference", "reference_turns"),
    )
)


def read_prompt(row: Row, match: PromptMatch = PromptMatch.BOTH) -> list[PromptRecord]:
    prompt = prompt_fields(row, match)
    if prompt is None or not prompt.messages:
        raise row.error("the prompt is empty. Fill it in or remove the row.")
    return [PromptRecord(row.number, prompt)]


def read_answer(row: Row, match: PromptMatch = PromptMatch.BOTH) -> list[AnswerRecord]:
    if (prompt := prompt_fields(row, match)) is None:
        raise row.error("the answer has neither a prompt nor a prompt_id. Fill in one of them.")
    if "answer" not in row.cells and not row.first_of("answer_turns", "answer_messages"):
        raise row.error("the answer is missing. Add it or remove the row.")
    opening = opening_in(row, "answer")
    answer = answer_in(row, "answer", _answer_texts(row), opening or prompt.messages)
    fields = row.number, prompt, model_of(row), answer, _sample(row)
    return [AnswerRecord(*fields, opening=opening, endings=_endings(row))]


def _endings(row: Row) -> tuple[str, ...]:
    endings = row.turns("ending_turns")
    for ending in endings:
        if ending not in ENDINGS:
            raise row.error(f"ending_turns has {quoted(ending)}; use one of {', '.join(ENDINGS)}.")
    return endings


def _answer_texts(row: Row) -> tuple[str, ...]:
    """An empty cell is a blank answer."""
    if turns := row.turns("answer_turns"):
        return turns
    if isinstance(row.raw("answer"), list | dict) and not row.raw("answer_messages"):
        row.note("The answer is a list or an object, and is read as its JSON text")
    return (row.as_content(row.raw("answer"), "answer"),)


def read_scored_answer(row: Row, match: PromptMatch = PromptMatch.BOTH) -> list[Record]:
    [answer] = read_answer(row, match)
    if not row.has("score"):
        return [answer]
    try:
        score = _score(row, answer.prompt)
    except BadRow:  # the answer is worth having all the same
        if isinstance(given := row.raw("score"), Disputed) or is_ambiguous(str(given).strip()):
            raise
        reason = f"The score was given as {quoted(given)}."
        row.note("The score is no number, so the answer is unscored")
        score = ScoreRecord(row.number, answer.prompt, answer.model, None, reason=reason)
    return [answer, replace(score, answer=answer.messages, opening=answer.opening)]


def score_for(
    answer: AnswerRecord, value: float | None, source: str, reason: str = "", extracted: str = ""
) -> ScoreRecord:
    return ScoreRecord(
        answer.row, answer.prompt, answer.model, value, source,
        reason=reason, extracted=extracted, sample=answer.sample, answer=answer.messages,
        opening=answer.opening,
    )  # fmt: skip


def read_score(row: Row) -> list[ScoreRecord]:
    if (prompt := prompt_fields(row)) is None:
        raise row.error("the score has neither a prompt nor a prompt_id. Fill in one of them.")
    return [_score(row, prompt)]


def score_value(row: Row, field: str) -> float | None:
    verdict = _VERDICTS.get(row.text(field).strip().casefold())
    return row.decimal(field) if verdict is None else verdict


def _score(row: Row, prompt: PromptFields) -> ScoreRecord:
    (kind, source), value = split_source(row.name("source")), score_value(row, "score")
    return ScoreRecord(
        row=row.number,
        prompt=prompt,
        model=model_of(row),
        value=value,
        source=source,
        source_kind=_source_kind(row) or kind,
        reason=row.text("reason") or ("No score was given." if value is None else ""),
        extracted=row.text("extracted"),
        sample=_sample(row),
        is_valid=row.flag("valid_answer", True) if row.name("valid_answer") else None,
    )


def read_vote(
    row: Row, digest: str = "", match: PromptMatch = PromptMatch.BOTH
) -> list[VoteRecord]:
    model_a, model_b = row.required_name("model_a"), row.required_name("model_b")
    if model_a == model_b:
        raise row.error(f"{quoted(model_a)} is on both sides. Correct or remove the row.")
    cells = row.cells
    vote = VoteRecord(
        row.number,
        digest or row.digest(),
        model_a,
        model_b,
        outcome_of(row, model_a, model_b),
        prompt_fields(row, match),
        row.identifier("voter"),
        row.time("time") if "time" in cells else None,
        row.identifier("vote_id"),
    )
    if not _WEIGHING.isdisjoint(cells):
        vote.weight, vote.share_a = weighing(row)
    if not _STANDING.isdisjoint(cells):
        vote.source_kind, vote.excluded, vote.blind = standing(row)
        vote.source = source_of(row)[1]
    if not _ANSWERS.isdisjoint(cells):
        item = vote.prompt.messages if vote.prompt else ()
        vote.answer_a, vote.opening_a = _side(row, "answer_a", item)
        vote.answer_b, vote.opening_b = _side(row, "answer_b", item)
    return [vote]


def _side(row: Row, field: str, item: Messages) -> tuple[Messages, Messages]:
    """Return one side's answer, and its own opening."""
    opening = opening_in(row, field)
    return answer_in(row, field, texts_in(row, field), opening or item), opening


def read_logged_vote(
    row: Row, digest: str, match: PromptMatch = PromptMatch.TEXT
) -> list[VoteRecord]:
    """From another tool's log, where a model may meet itself and nobody can mend the row."""
    if row.required_name("model_a") == row.name("model_b"):
        return row.skip("A model against itself")
    return read_vote(row, digest, match)


def read_chat_vote(row: Row, digest: str) -> list[VoteRecord]:
    """From the log of a chat, where people typed the prompts: those are private unless the row
    says otherwise, as Pairena's own exports do."""
    return read_logged_vote(row.filled(**{PRIVATE: "true"}), digest)


def weighing(row: Row) -> tuple[float, float | None]:
    """A vote's weight, and side A's share if it is given."""
    weight, share_a = row.decimal("weight"), row.decimal("share_a")
    if weight is not None and not 1 / MAX_WEIGHT <= weight <= MAX_WEIGHT:
        raise row.error(f"weight is {weight:g}; use from {1 / MAX_WEIGHT:g} to {MAX_WEIGHT:g}.")
    if share_a is not None and not 0 <= share_a <= 1:
        raise row.error(f"share_a is {share_a:g}; it must be from 0 to 1.")
    return weight or 1.0, share_a


def standing(row: Row) -> tuple[SourceKind | None, bool, bool]:
    """What decides whether a vote counts: its source's kind, and if it is excluded, and blind."""
    return source_of(row)[0], row.flag("excluded", False), row.flag("blind", True)


def source_of(row: Row) -> tuple[SourceKind | None, str]:
    kind, name = split_source(row.name("source"))
    kind = _source_kind(row) or kind
    # FastChat's column holds a voter or a model, and a model's verdict is never a person's.
    judge = row.raw("judge")
    if kind is None and isinstance(judge, str) and looks_like_model(judge):
        return SourceKind.JUDGE, name or row.name("judge")
    return kind, name


def prompt_fields(row: Row, match: PromptMatch = PromptMatch.BOTH) -> PromptFields | None:
    prompt_id = row.identifier("prompt_id")
    if _ABOUT_PROMPT.isdisjoint(row.cells):
        return _by_id(prompt_id) if prompt_id else None
    item = item_in(row)
    whole = item if _CONTEXT.isdisjoint(row.cells) else with_columns(row, item)
    if not item and not prompt_id:
        if whole:
            row.note("System, context, history and tools left out, for lack of a prompt")
        return None
    return PromptFields(
        row.name("prompt_set"),
        prompt_id,
        whole if item else (),
        row.name("category"),
        () if _REFERENCE.isdisjoint(row.cells) else _reference(row, item),
        match if item else PromptMatch.BOTH,
        _cluster(row) if "cluster" in row.cells else "",
        row.raw(PRIVATE) is not None and row.flag(PRIVATE, False),
        context=() if item else whole,
        is_exact=not _OPENINGS.isdisjoint(row.cells),
    )


def _reference(row: Row, item: Messages) -> tuple[str, ...]:
    """A list has one for each of several turns, or else texts of which any may match. Any other
    list is one value, as an object is."""
    given = row.raw("reference")
    if not isinstance(given, list):
        if by_turn := row.turns("reference_turns", takes_json=True):
            return by_turn
        return (text,) if (text := row.as_content(given, "reference")) else ()
    answered = row.nested("answer_turns")
    has_turns = len(requests_of(item)) > 1 or (isinstance(answered, list) and len(answered) > 1)
    if has_turns or all(one is None or type(one) is str for one in given):
        return row.turns("reference", takes_json=True)
    return (row.as_content(given, "reference"),)


def _cluster(row: Row) -> str:
    """Any value will do for a label, even a whole story."""
    try:
        return row.identifier("cluster")
    except BadRow:
        return text_digest(row.raw("cluster"))


@lru_cache(maxsize=1 << 15)
def _by_id(prompt_id: str) -> PromptFields:
    return PromptFields("", prompt_id, ())


def _sample(row: Row) -> int | None:
    sample = row.decimal("sample")
    if sample is not None and not (sample.is_integer() and 0 <= sample <= MAX_SAMPLE):
        raise row.error(f"sample is {sample:g}; use a whole number from 0 to {MAX_SAMPLE:,}.")
    return None if sample is None else int(sample)


def _source_kind(row: Row) -> SourceKind | None:
    kind = row.name("source_kind").casefold()
    if kind and kind not in tuple(SourceKind):
        raise row.error(f"source_kind is {quoted(kind)}; use one of {', '.join(SourceKind)}.")
    return SourceKind(kind) if kind else None
