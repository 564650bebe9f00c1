"""Numbers, compared as exact fractions."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Literal

from arena.errors import UserError
from arena.evals.graders.base import FreeFormGrader, Grade, Task, Unreadable, invalid, shortened
from arena.evals.graders.numbers import (
    read_number,
    read_reference_number,
    spelled,
    with_decimal_points,
)
from arena.evals.graders.references import alternatives, key_or_none, read_references


@dataclass(frozen=True)
class Numeric(FreeFormGrader):
    name = "numeric"
    summary = "The answer's final number equals the reference."

    tolerance: Annotated[float, "Accept a number this far from the reference."] = 0.0
    relative_tolerance: Annotated[
        float, "Accept a number off by this share of the reference; 0.01 is 1%."
    ] = 0.0
    decimal: Annotated[
        Literal["point", "comma"], "With comma, 3,5 is three and a half and 1.200 is 1200."
    ] = "point"

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.tolerance, self.relative_tolerance) < 0:
            raise UserError("A tolerance must be 0 or more.")

    def grade(self, task: Task) -> Grade:
        keys = self._keys(task)
        try:
            number = read_number(self._plain(task.answer))
        except Unreadable as why:
            return invalid(str(why))
        is_right = any(abs(number.value - key) <= self._allowance(key) for key in keys)
        return Grade(
            float(is_right), extracted=shortened(spelled(number.value)), reason=number.reason
        )

    def key(self, task: Task) -> str | None:
        return key_or_none(lambda: spelled(self._keys(task)[0]))

    def _allowance(self, key: Fraction) -> Fraction:
        # By way of text, so that 0.3 is three tenths and not the float just under it.
        return max(Fraction(str(self.tolerance)), Fraction(str(self.relative_tolerance)) * abs(key))

    def _keys(self, task: Task) -> list[Fraction]:
        return read_references(
            alternatives(task), lambda text: read_reference_number(self._plain(text))
        )

    def _plain(self, text: str) -> str:
        return with_decimal_points(text) if self.decimal == "comma" else text
