"""Scores and rewards guided by a checklist. After WildBench (Lin et al., 2024)."""

from dataclasses import dataclass
from typing import Annotated

from arena.evals.graders.base import UnreadableAnswer
from arena.evals.judges.base import Method, PairMethod, Ruling
from arena.evals.judges.cases import Case
from arena.evals.judges.replies import json_reminder
from arena.evals.judges.scales import on_scale
from arena.evals.judges.sloppy_json import read_field
from arena.util.errors import UserError

_SHARES = {"A++": 1.0, "A+": 0.75, "A=B": 0.5, "B+": 0.25, "B++": 0.0}


def adjusted_score(score: float) -> float:
    """WB-Score, from -8 to 10, of a score or a mean of scores from 1 to 10."""
    return (score - 5) * 2


def reward_from_counts(
    win_much: int, win: int, tie: int, lose: int, lose_much: int, total: int | None = None
) -> float | None:
    """Return WB-Reward, from -100 to 100, or None if there is nothing to divide by.

    Args:
        win_much, win, tie, lose, lose_much: How many verdicts there are of each kind.
        total: What to divide by, in place of their sum. WildBench's own figures use all tasks,
            including those that it skipped.
    """
    if total is None:
        total = win_much + win + tie + lose + lose_much
    return (100 * (win_much - lose_much) + 50 * (win - lose)) / total if total else None


@dataclass(frozen=True)
class WbScore(Method):
    name = "wb-score"
    summary = "Scores each answer from -8 to 10, guided by a checklist (WB-Score)."
    usual_tokens = 250
    best, worst = 10.0, -8.0
    template = """\
An assistant answered a user. Analyse the answer, then score it.

{prompt}

{reference}

{answer}

{rubric}

The scale is 1-2 for nonsense, 3-4 for an answer that does not help, 5-6 for a fair one with real \
flaws, 7-8 for a good one that could be improved, and 9-10 for an excellent one.

Reply with one JSON object that has these keys in this order: "strengths" (text), "weaknesses" \
(text) and "score" (a number from 1 to 10)."""
    reminder = json_reminder("score", "your score from 1 to 10")

    def read(self, text: str) -> Ruling:
        score = on_scale(str(read_field(text, "score")), 1, 10)
        return Ruling(adjusted_score(score), f"{score:g}")


@dataclass(frozen=True)
class WbReward(PairMethod):
    name = "wb-reward"
    summary = "Rewards each answer from -100 to 100 against baselines, in both orders (WB-Reward)."
    is_relative = True
    usual_tokens = 350
    best, worst = 100.0, -100.0
    outright = {share: label for label, share in _SHARES.items()}
    template = """\
Two assistants, A and B, answered the same user. Analyse both answers, then say which is better \
and by how much.

{prompt}

{reference}

{answer_a}

{answer_b}

{rubric}

Give no weight to their order, their length or any name in them. The choices are "A++" (A is much \
better), "A+" (A is slightly better), "A=B" (they are as good as each other), "B+" (B is slightly \
better) and "B++" (B is much better).

Reply with one JSON object that has these keys in this order: "analysis_a" (text), "analysis_b" \
(text), "comparison" (text) and "choice" (one of the five choices)."""
    reminder = json_reminder("choice", '"A+", "B+", "A++", "B++" or "A=B"')

    margin: Annotated[
        int, "A slight win is a tie if the winner is longer by more characters; -1 turns this off."
    ] = 500

    def __post_init__(self) -> None:
        if self.margin < -1:
            raise UserError("The option margin must be 0 or more, or -1 to turn it off.")

    def read(self, text: str) -> Ruling:
        choice = str(read_field(text, "choice"))
        if (label := choice.replace(" ", "").upper()) not in _SHARES:
            raise UnreadableAnswer(
                f"The choice {choice[:40]!r} is not one of {', '.join(_SHARES)}."
            )
        return Ruling(_SHARES[label], label)

    def settle(self, first: float, swapped: float, case: Case) -> float:
        lead = case.length("a") - case.length("b")
        return (self._within_margin(first, lead) + self._within_margin(1 - swapped, lead)) / 2

    def _within_margin(self, share: float, lead: int) -> float:
        winners_lead = {_SHARES["A+"]: lead, _SHARES["B+"]: -lead}.get(share, 0)
        return 0.5 if 0 <= self.margin < winners_lead else share
