"""Reading who won."""

from functools import lru_cache
from itertools import islice, permutations

from arena.formats.json_cells import spelt_out
from arena.formats.questions import Choice, FileQuestion, listed
from arena.formats.reading import FileReading
from arena.formats.row import Row
from arena.util.names import column_key, quoted, tidy_name
from ratings.outcomes import Outcome, parse_outcome

_ROWS_SEARCHED = 10_000
_SIDE_COLUMNS = (("model_a", "left"), ("model_b", "right"))
_MEANINGS = {"model_a": "a win for A", "model_b": "a win for B", "tie": "a tie"}
_OTHER_TOOLS = {
    **dict.fromkeys(("answera", "responsea", "leftvote"), Outcome.A),
    **dict.fromkeys(("answerb", "responseb", "rightvote"), Outcome.B),
    **dict.fromkeys(("tievote", "tie(inconsistent)", "bothgood", "equal"), Outcome.TIE),
    **dict.fromkeys(("bothbadvote", "neither"), Outcome.BOTH_BAD),
}


@lru_cache(maxsize=256)
def labelled_outcome(winner: str) -> Outcome | None:
    return parse_outcome(winner) or _OTHER_TOOLS.get(column_key(winner))


def outcome_of(row: Row, model_a: str, model_b: str) -> Outcome:
    winner = tidy_name(row.text("winner"))
    own = row.reading.options.winners
    if own and (meant := parse_outcome(own.get(row.identifier("winner").casefold()))):
        return meant
    by_label = labelled_outcome(winner[:100])
    by_name = Outcome.A if winner == model_a else Outcome.B if winner == model_b else None
    if by_label and by_name and by_label != by_name and winner != by_label.label:
        raise row.error(
            f"the winner {quoted(winner)} is both a side and the other side's model. "
            "Write model_a or model_b."
        )
    if outcome := by_label or by_name or _loosely_named(winner, model_a, model_b):
        return outcome
    if winner and not own and row.reading.once(_ask_about_labels):
        return Outcome.TIE  # only a dry run gets here, and it ends with the question
    raise row.error(
        f"the winner {quoted(winner)} is an unknown outcome. Use model_a, model_b, tie, both_bad "
        "or the winning model's name, or say what each label means (--winner LABEL=model_a)."
    )


def _ask_about_labels(reading: FileReading) -> bool:
    """Ask what the file's own labels mean, if it names no side in any other way."""
    labels = set()
    for row in islice(reading.rows_again(), _ROWS_SEARCHED):
        label = tidy_name(spelt_out(row.raw("winner")))[:100].removesuffix(".0")
        sides = (spelt_out(row.raw(row.first_of(*names))) for names in _SIDE_COLUMNS)
        outcome = labelled_outcome(label) or _loosely_named(label, *sides)
        if outcome in (Outcome.A, Outcome.B):
            return False
        if label and not outcome:
            labels.add(label.casefold())
    is_slip = len(labels) == 1 and not any(map(str.isdigit, labels))
    if is_slip or not 0 < len(labels) <= len(_MEANINGS):
        return False
    ordered = sorted(labels)
    choices = []
    for meanings in permutations(list(_MEANINGS)[: max(len(labels), 2)], len(labels)):
        winners = dict(zip(ordered, meanings, strict=True))
        said = (f"{quoted(label)} is {_MEANINGS[meaning]}" for label, meaning in winners.items())
        choices.append(Choice(", ".join(said), {"winners": winners}))
    reading.listener.ask(
        FileQuestion(f"The winners are written as {listed(ordered)}. Who won?", *choices)
    )
    return True


def _loosely_named(winner: str, model_a: str, model_b: str) -> Outcome | None:
    sides = {column_key(model_a): Outcome.A, column_key(model_b): Outcome.B}
    return sides.get(column_key(winner[:1000])) if winner and len(sides) == 2 else None
