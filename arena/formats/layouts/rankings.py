"""A ranking of several models in each row, read as the votes between its pairs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from arena.formats import plain
from arena.formats.records import MAX_NAME_LENGTH, PromptMatch, VoteRecord
from arena.formats.row import Row
from arena.util.digests import text_digest
from arena.util.names import column_key, name_key, quoted, tidy_name
from ratings.outcomes import Outcome

NAME = "rankings"
MOST_RANKED = 50
_PLAIN = set(map(column_key, plain.FIELDS))
_OPPOSITES = {Outcome.A: Outcome.B, Outcome.B: Outcome.A}
_HOW = 'List the models, best first, as in ["m1", ["m2", "m3"]] or m1 > m2 = m3.'
# Such as "a < b", "a >= b" or "temperature=0.7>base".
_UNCLEAR = re.compile(r"[<≥≤]|>[>=]|=[>=]|^[^ ]*=\d[^ ]*$")


def has_ranking(row: Row) -> bool:
    """A column of this name can also hold a place, such as 2."""
    given = row.nested("ranking")
    is_list = isinstance(given, list | dict) or bool(re.search("[<>=,;]", str(given or "")))
    is_about_one_model = row.first_of("model", "answer", "score")
    return is_list and not is_about_one_model and not row.reading.options.prompts_only


def read_ranking(row: Row) -> list[VoteRecord]:
    places = [(place, label) for place, tied in enumerate(_tiers(row)) for label in tied]
    models = {label: _model(row, label) for _, label in places}
    if len(places) > MOST_RANKED:
        raise row.error(f"ranking has {len(places):,} models; the limit is {MOST_RANKED}.")
    if len(set(map(name_key, models.values()))) < len(places):
        raise row.error("ranking has a model twice. Correct or remove the row.")
    if len(places) < 2:
        return row.skip("A ranking of fewer than two models")

    bare = row.without("model_a", "model_b", "winner", "answer_a", "answer_b")
    answers = {label: _answer(row, label, model) for label, model in models.items()}
    # In order of name, a pair keeps its number when the ranking is mended.
    places.sort(key=lambda one: name_key(models[one[1]]))
    votes = []
    for number, ((place_a, a), (place_b, b)) in enumerate(combinations(places, 2), start=1):
        better = "model_a" if place_a < place_b else "model_b"
        pair = bare.filled(
            model_a=models[a],
            model_b=models[b],
            winner="tie" if place_a == place_b else better,
            answer_a=answers[a],
            answer_b=answers[b],
        )
        [vote] = read_ranked_pair(pair)
        if vote.vote_id:
            vote.vote_id = f"{vote.vote_id}/{number}"[-MAX_NAME_LENGTH:]
        votes.append(vote)
    return votes


def read_ranked_pair(row: Row) -> list[VoteRecord]:
    """Read a vote whose file does not say on which side an answer was shown."""
    votes = plain.read_logged_vote(as_ranking(row), PromptMatch.BOTH)
    return [_swapped(vote) if _comes_up_tails(row, vote) else vote for vote in votes]


def as_ranking(row: Row) -> Row:
    """Mark the row's votes as the pairs of one ranking."""
    return row.filled(ranking_id=f"{row.reading.name}, row {row.number}")


def _comes_up_tails(row: Row, vote: VoteRecord) -> bool:
    """Choose sides by what was compared, so that they say nothing of who won, and stay the same
    when the file is sorted or mended."""
    names = sorted(map(name_key, (vote.model_a, vote.model_b)))
    prompt = vote.prompt and (vote.prompt.digest or vote.prompt.prompt_id)
    occasion = [prompt, vote.time and vote.time.isoformat(), vote.vote_id]
    toss = int(text_digest([names, vote.voter, occasion]), 16)
    if not any(occasion):  # equal rows take turns
        toss += row.reading.count("sides", vote.model_a, vote.model_b, vote.voter, vote.outcome)
    first = names[toss % 2]
    return name_key(vote.model_a) != first


def better_first(vote: VoteRecord) -> VoteRecord:
    """Return the vote with the winner on side A, and a tie's models in order of name."""
    if vote.outcome == Outcome.TIE:
        return _swapped(vote) if vote.model_b < vote.model_a else vote
    return _swapped(vote) if vote.outcome == Outcome.B else vote


def _swapped(vote: VoteRecord) -> VoteRecord:
    return replace(
        vote,
        model_a=vote.model_b,
        model_b=vote.model_a,
        outcome=_OPPOSITES.get(vote.outcome, vote.outcome),
        answer_a=vote.answer_b,
        answer_b=vote.answer_a,
        opening_a=vote.opening_b,
        opening_b=vote.opening_a,
        share_a=None if vote.share_a is None else 1 - vote.share_a,
    )


def _tiers(row: Row) -> list[list[str]]:
    """Return the ranking's labels, best first, with those that tie in one list."""
    given = row.nested("ranking")
    if given is None:
        return []
    written: Sequence[Any] = given if isinstance(given, list) else _split(row, row.text("ranking"))
    tiers = [
        [tidy_name(row.as_text(label, "each model in ranking")) for label in tied]
        for tied in (one if isinstance(one, list) else [one] for one in written)
    ]
    labels = [label for tied in tiers for label in tied]
    if not all(labels):
        raise row.error(f"ranking has an empty name. {_HOW}")
    # [2, 3, 1] may be the order of the models, or the place of each.
    if labels and all(map(str.isdigit, labels)) and not re.search("[>=]", str(given)):
        raise row.error(f"ranking is {quoted(given)}, which can be read two ways. {_HOW}")
    return tiers


def _split(row: Row, text: str) -> Sequence[Any]:
    text = tidy_name(text)
    if _UNCLEAR.search(text):
        raise row.error(f"ranking is {quoted(text)}, which is not a clear order. {_HOW}")
    if ">" not in text and "=" not in text:
        return re.split(";" if ";" in text else ",", text.rstrip(";"))
    # Where the signs have spaces around them, one without is part of a name.
    tie = " = " if " > " in text or " = " in text else "="
    return [tied.split(tie) for tied in text.split(">")]


def _model(row: Row, label: str) -> str:
    """A label such as B stands for the model in the column model_b, if there is one."""
    return row.required_name(f"model_{label}") if row.has(f"model_{label}") else label


def _answer(row: Row, label: str, model: str) -> Any:
    """An answer is in the object `answers`, or in a column named after its label or its model."""
    by_model = row.nested("answers")
    if isinstance(by_model, dict):
        return by_model.get(label, by_model.get(model))
    own_column = [] if column_key(model) in _PLAIN else [model]
    column = row.first_of(f"answer_{label}", f"response_{label}", *own_column)
    return row.raw(column) if column else None
