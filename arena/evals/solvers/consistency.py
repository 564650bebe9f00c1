"""Self-consistency (Wang et al. 2023): several independent tries, and the answer they agree on."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from arena.evals.graders.lettered_options import option_count
from arena.evals.graders.letters import read_letter
from arena.evals.solvers.base import Solved, Solver, TaskState
from arena.evals.solvers.notes import in_full, noted, remembered
from arena.providers import Message, ProviderError

NO_CONSENSUS = "[NO CONSENSUS]"
JUDGING = """Do not reply to that yet. Here are {count} independent tries at your next reply.

{tries}

Which try's reply agrees best with the others? If this is a conversation, in which many replies \
would do, take the most typical. Write only that try's number. If the tries contradict each other \
and no reply stands out, write {none}."""

_FLAG = re.compile(r"\[[A-Z]{3,}\b[^\[\]\n]*\]")
_NUMBER = re.compile(r"(-?(?:\d{1,3}(?:,\d{3})+|\d+))(?:\.(\d+))?")
_PICK = re.compile(r"\W*(\d{1,3})\W*\Z|.*\b(?:try|number|is)\W{1,4}(\d{1,3})\b", re.I | re.S)


@dataclass(frozen=True)
class SelfConsistency:
    inner: Solver
    count: int
    judge: Solver | None = None

    async def solve(self, state: TaskState) -> Solved:
        tries = await self._tries(state)
        usable = [one for one in tries if one.output.strip()]
        if not usable:
            winner, verdict = None, "No try gave an answer."
        elif self.judge:
            winner, verdict = await _judged(self.judge, state, usable)
        else:
            winner, verdict = _commonest(state, usable)
        winner = winner or Solved("")
        listed = (
            f"Try {number}: {one.output.strip() or '(no answer)'}\n{in_full(one.notes)}"
            for number, one in enumerate(tries, start=1)
        )
        return Solved(winner.output, noted(remembered(winner.notes), verdict, *listed))

    async def _tries(self, state: TaskState) -> list[Solved]:
        """All end before a failure is raised, so that no call outlives its sample."""
        calls = (self.inner.solve(state) for _ in range(self.count))
        ended = await asyncio.gather(*calls, return_exceptions=True)
        if failures := [one for one in ended if isinstance(one, BaseException)]:
            raise min(failures, key=lambda failure: isinstance(failure, ProviderError))
        return [one for one in ended if isinstance(one, Solved)]


def _commonest(state: TaskState, tries: Sequence[Solved]) -> tuple[Solved, str]:
    options = option_count(state.messages[-1].text) if state.messages else None
    votes = [vote_of(one.output, options) for one in tries]
    ((most, count),) = Counter(votes).most_common(1)  # of equals, the earliest
    return tries[votes.index(most)], f"{count} of {len(tries)} answers agree."


async def _judged(
    judge: Solver, state: TaskState, tries: Sequence[Solved]
) -> tuple[Solved | None, str]:
    listed = "\n\n".join(
        f"## Try {number}\nReasoning: {remembered(one.notes)}\nReply: {one.output}"
        for number, one in enumerate(tries, start=1)
    )
    request = Message("user", JUDGING.format(count=len(tries), tries=listed, none=NO_CONSENSUS))
    said = (await judge.solve(replace(state, messages=[*state.messages, request]))).output
    if NO_CONSENSUS.strip("[]") in said.upper():
        return None, "The judge found no consensus."
    if (pick := _PICK.match(said)) and 1 <= (number := int(pick[1] or pick[2])) <= len(tries):
        return tries[number - 1], f"The judge picked answer {number} of {len(tries)}."
    winner, verdict = _commonest(state, tries)
    return winner, f"The judge named no try, so they were counted. {verdict}"


def vote_of(answer: str, options: int | None = None) -> str:
    """One spelling for answers that say the same. A game's flag is all that its reply says."""
    if flags := _FLAG.findall(answer):
        answer = flags[-1].strip("[]").replace(":", " ", 1)
    elif options and (letter := read_letter(answer, options).letter):
        answer = letter
    elif answer.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(answer), sort_keys=True)
    words = answer.casefold().replace("_", " ").strip("\"'“”*`()[]$ \t\n")
    words = " ".join(words.rstrip("\"'“”*`()[]$.!?,; \t\n").split())
    if number := _NUMBER.fullmatch(words):
        return f"{number[1].replace(',', '')}.{(number[2] or '').rstrip('0')}"
    return words.removeprefix("the ") or answer.strip()
