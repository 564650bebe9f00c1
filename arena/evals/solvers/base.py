"""What an eval hands over, and what it gets back, however the model is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from arena.providers import Message


@dataclass(frozen=True)
class TaskState:
    description: str
    messages: Sequence[Message]  # the solver's own earlier outputs are the assistant's
    # Its notes on those, by their places. So a solver keeps no state, and a game can be resumed.
    notes: Mapping[int, str] = field(default_factory=dict)
    seed: int = 0  # the same for a sample in every run


@dataclass(frozen=True)
class Solved:
    output: str  # all that is graded or passed on; empty if the model gave nothing usable
    notes: str = ""  # private reasoning


class Solver(Protocol):
    async def solve(self, state: TaskState) -> Solved:
        """Lets ProviderError and Halted pass, which leave the sample unscored."""


class PersonsTurn(Exception):
    """The game waits for a person. Play it again from its moves once they have replied."""

    def __init__(self, state: TaskState) -> None:
        super().__init__("It is a person's turn.")
        self.state = state


class Person:
    """Someone whose replies arrive as recorded moves."""

    async def solve(self, state: TaskState) -> Solved:
        raise PersonsTurn(state)
