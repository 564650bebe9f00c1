"""Whether an answer meets one criterion of a rubric."""

from dataclasses import dataclass

from arena.evals.judges.base import JudgedUnit, Method, Ruling
from arena.evals.judges.cases import Case
from arena.evals.judges.replies import json_reminder
from arena.evals.judges.templates import enclosed
from arena.evals.judges.words import verdict_word


@dataclass(frozen=True)
class CriterionMethod(Method):
    name = "rubric"
    summary = "Checks each answer against each criterion of a rubric: yes or no."
    shape = JudgedUnit.CRITERION
    rubric = "required"
    usual_tokens = 80
    needs = Method.needs | {"criterion": "The one criterion to check."}
    template = """\
An assistant answered a user. Check the answer against one criterion, and nothing else.

{prompt}

{reference}

{answer}

{criterion}

Does the answer meet the criterion? Reason in a sentence or two. Then end with "Verdict:" and one \
word, yes or no."""
    reminder = json_reminder("verdict", '"yes" or "no"')

    @property
    def placeholders(self) -> dict[str, str]:
        return {name: about for name, about in super().placeholders.items() if name != "rubric"}

    def read(self, text: str) -> Ruling:
        word = verdict_word(text, ("yes", "no"))
        return Ruling(float(word == "yes"), word)

    def _values(self, case: Case) -> dict[str, str]:
        (criterion,) = case.criteria
        return super()._values(case) | {"criterion": enclosed("criterion", criterion)}
