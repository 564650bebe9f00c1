"""Solvers that have the model reason before it answers."""

import re
from dataclasses import dataclass, replace

from arena.evals.solvers.base import Solved, Solver, TaskState
from arena.evals.solvers.notes import noted, remembered
from arena.providers import Message

THINK = Message(
    "user",
    "Before you reply, work out what to say, step by step. Write only that reasoning for now. "
    "Nobody else will see it.",
)
ANSWER = Message(
    "user",
    "Now give your reply alone, in the form that the task asks for. Leave out the reasoning.",
)
THINK_AND_ANSWER = Message(
    "user",
    'Work out your reply step by step. Then end with "{prefix}" and the reply alone, in the form '
    "that the task asks for. Only what follows those words is passed on.",
)
# "Paris." ends the sentence that the prefix began. A longer answer may be a sentence itself.
_SHORT_WITH_STOP = re.compile(r"(?:\S+ )?(?:[^\s.]|\.(?=\d))+\.")


@dataclass(frozen=True)
class ChainOfThought:
    """One call to reason, and one to answer. It sees its reasoning of earlier turns."""

    inner: Solver

    async def solve(self, state: TaskState) -> Solved:
        so_far = []
        for place, message in enumerate(state.messages):
            so_far += [*_thought(remembered(state.notes.get(place, ""))), message]
        first = await self.inner.solve(replace(state, messages=[*so_far, THINK], notes={}))
        so_far += _thought(first.output)
        second = await self.inner.solve(replace(state, messages=so_far, notes={}))
        return Solved(second.output, noted(first.output, first.notes, second.notes))


@dataclass(frozen=True)
class Concluding:
    """One call that reasons and then answers after a prefix. With no prefix there is no answer."""

    inner: Solver
    prefix: str

    async def solve(self, state: TaskState) -> Solved:
        request = Message("user", THINK_AND_ANSWER.text.format(prefix=self.prefix))
        solved = await self.inner.solve(replace(state, messages=[*state.messages, request]))
        return Solved(after_prefix(solved.output, self.prefix), noted(solved.output, solved.notes))


def after_prefix(reply: str, prefix: str) -> str:
    words = r"[ \t]+".join(map(re.escape, prefix.split()))
    parts = re.split(words + r"\b" * prefix[-1].isalnum(), reply, flags=re.IGNORECASE)
    if len(parts) == 1:
        return ""
    answer = parts[-1].lstrip(':*" \t\n' if parts[-2].endswith('"') else ":* \t\n").rstrip("* \t\n")
    return answer[:-1].rstrip("*") if _SHORT_WITH_STOP.fullmatch(answer) else answer


def _thought(reasoning: str) -> list[Message]:
    return [THINK, Message("assistant", reasoning), ANSWER] if reasoning.strip() else []
