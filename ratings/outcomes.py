"""What a vote can say."""

from enum import StrEnum


class Outcome(StrEnum):
    A = "a"
    B = "b"
    TIE = "tie"
    BOTH_BAD = "both_bad"

    @property
    def label(self) -> str:
        """The spelling in a file's `winner` column."""
        return f"model_{self}" if self in (Outcome.A, Outcome.B) else self.value


SHARE_OF_A = {Outcome.A: 1.0, Outcome.B: 0.0, Outcome.TIE: 0.5, Outcome.BOTH_BAD: 0.5}

_SPELLINGS = {
    **dict.fromkeys(("a", "modela", "left"), Outcome.A),
    **dict.fromkeys(("b", "modelb", "right"), Outcome.B),
    **dict.fromkeys(("tie", "draw"), Outcome.TIE),
    **dict.fromkeys(("bothbad", "tie(bothbad)"), Outcome.BOTH_BAD),
}
_SPACING = str.maketrans("", "", " _-\t\N{NO-BREAK SPACE}")


def parse_outcome(label: object) -> Outcome | None:
    """Read a winner in any letter case or spacing; None if it is not a known one."""
    if not isinstance(label, str):
        return None
    return _SPELLINGS.get(label.translate(_SPACING).casefold())
