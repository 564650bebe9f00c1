"""What a user can say about files that the files do not say themselves."""

import codecs
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from arena.formats.records import MAX_NAME_LENGTH
from arena.util.errors import UserError
from ratings.outcomes import parse_outcome

DATE_ORDERS = ("day-first", "month-first")
DECIMAL_MARKS = ("comma", "point")


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # the file's column for a field
    model: str = ""  # for answers that name none
    prompt_set: str = ""  # for prompts that name none
    winners: Mapping[str, str] = field(default_factory=dict)  # the outcome for a file's own label
    dates: str = ""
    decimal: str = ""
    encoding: str = ""
    wide: Sequence[str] = ()  # the columns that each hold one model's answers
    prompts_only: bool = False
    baseline: str = ""  # for verdicts that do not name the model they compare with
    count_named: bool = False  # votes that were not blind count as if they were
    people: Sequence[str] = ()  # those of AutoArena's judges that are no models
    judged_by: Sequence[str] = ()  # the judges that are models; or "model", or "people"
    bare_answers: bool = False  # an answer with its reference needs no prompt and no model

    def __post_init__(self) -> None:
        check_names(*self.judged_by, self.model, self.prompt_set, self.baseline, *self.people)
        for name, choices in (("dates", DATE_ORDERS), ("decimal", DECIMAL_MARKS)):
            if getattr(self, name) not in ("", *choices):
                raise UserError(f"--{name} takes {' or '.join(choices)}.")
        try:
            io.TextIOWrapper(io.BytesIO(), codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise UserError(f"{self.encoding!r} is not an encoding, as cp1251 or gbk is.") from None


def check_names(*names: str) -> None:
    if any(len(name) > MAX_NAME_LENGTH or not name.isprintable() for name in names):
        raise UserError(f"A name must be one line of at most {MAX_NAME_LENGTH} characters.")


def parse_winners(pairs: Iterable[str]) -> dict[str, str]:
    """Read LABEL=OUTCOME pairs."""
    winners = {}
    for pair in pairs:
        label, _, meaning = pair.rpartition("=")
        if not label.strip() or (outcome := parse_outcome(meaning)) is None:
            raise UserError(
                f"Cannot use the winner {pair!r}. Write LABEL=OUTCOME, as in 1=model_a, where "
                "OUTCOME is model_a, model_b, tie or both_bad."
            )
        winners[label.strip().casefold()] = outcome.label
    return winners
