"""The plain columns: Pairena's own layout for prompts, answers and votes."""

from arena.formats.records import (
    AnswerRecord,
    PromptFields,
    PromptRecord,
    SourceKind,
    VoteRecord,
    split_source,
)
from arena.formats.row import Row, quoted, tidy_name
from ratings.outcomes import Outcome, parse_outcome

PROMPT_COLUMNS = (
    "prompt_set",
    "prompt_id",
    "prompt",
    "prompt_turns",
    "category",
    "reference",
    "reference_turns",
)
ANSWER_COLUMNS = ("model", *PROMPT_COLUMNS, "sample", "answer", "answer_turns")
VOTE_COLUMNS = (
    *("model_a", "model_b", "winner"),
    *PROMPT_COLUMNS,
    *("voter", "time", "vote_id", "answer_a", "answer_b", "answer_a_turns", "answer_b_turns"),
    *("source", "source_kind", "excluded", "blind", "weight", "share_a"),
)
FIELDS = tuple(dict.fromkeys((*ANSWER_COLUMNS, *VOTE_COLUMNS)))
MAX_SAMPLE = 1_000_000
MAX_WEIGHT = 1e9


def read_prompt(row: Row) -> list[PromptRecord]:
    prompt = prompt_fields(row)
    if prompt is None or not prompt.turns:
        raise row.error("the prompt is empty. Fill it in or remove the row.")
    return [PromptRecord(row.number, prompt)]


def read_answer(row: Row) -> list[AnswerRecord]:
    if (prompt := prompt_fields(row)) is None:
        raise row.error("the answer has neither a prompt nor a prompt_id. Fill in one of them.")
    if not row.has("answer") and not row.has("answer_turns"):
        raise row.error("the answer is missing. Add it or remove the row.")
    turns = _turns_or_text(row, "answer") or ("",)
    return [AnswerRecord(row.number, prompt, row.required_name("model"), turns, _sample(row))]


def read_vote(row: Row) -> list[VoteRecord]:
    model_a, model_b = row.required_name("model_a"), row.required_name("model_b")
    if model_a == model_b:
        raise row.error(f"{quoted(model_a)} is on both sides. Correct or remove the row.")
    weight, share_a = weighing(row)
    source_kind, excluded, blind = standing(row)
    vote = VoteRecord(
        row=row.number,
        digest=row.digest(),
        model_a=model_a,
        model_b=model_b,
        outcome=_outcome(row, model_a, model_b),
        prompt=prompt_fields(row),
        voter=row.identifier("voter"),
        time=row.time("time"),
        vote_id=row.identifier("vote_id"),
        answer_a=_turns_or_text(row, "answer_a"),
        answer_b=_turns_or_text(row, "answer_b"),
        source=split_source(row.name("source"))[1],
        source_kind=source_kind,
        excluded=excluded,
        blind=blind,
        weight=weight,
        share_a=share_a,
    )
    return [vote]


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
    kind = _source_kind(row) or split_source(row.name("source"))[0]
    return kind, row.flag("excluded", False), row.flag("blind", True)


def prompt_fields(row: Row) -> PromptFields | None:
    turns = _turns_or_text(row, "prompt")
    prompt_id, has_text = row.identifier("prompt_id"), any(map(str.strip, turns))
    if not prompt_id and not has_text:
        return None
    listed = isinstance(row.raw("reference"), list)
    reference = row.turns("reference") if listed else _turns_or_text(row, "reference")
    return PromptFields(
        row.name("prompt_set"),
        prompt_id,
        turns if has_text else (),
        row.name("category"),
        reference,
    )


def _outcome(row: Row, model_a: str, model_b: str) -> Outcome:
    winner = tidy_name(row.text("winner"))
    by_label, by_name = parse_outcome(winner), {model_a: Outcome.A, model_b: Outcome.B}.get(winner)
    if by_label and by_name and by_label != by_name and winner != by_label.label:
        raise row.error(
            f"the winner {quoted(winner)} is both a side and the other side's model. "
            "Write model_a or model_b."
        )
    if outcome := by_label or by_name:
        return outcome
    raise row.error(
        f"the winner {quoted(winner)} is an unknown outcome. "
        "Use model_a, model_b, tie, both_bad or the winning model's name."
    )


def _turns_or_text(row: Row, field: str) -> tuple[str, ...]:
    return row.turns(f"{field}_turns") or ((text,) if (text := row.text(field)) else ())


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
