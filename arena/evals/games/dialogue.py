"""The loop that every eval is played on.

An eval's course follows from its sample, its seed and the players' moves alone. So one that was
cut off, or waits for a person, goes on by being played again from the moves that were kept.
"""

import random
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.evals.solvers.base import Person, Solver, TaskState
from arena.providers import Fault, Message, ProviderError
from arena.providers.sendable import SILENCE

REFEREE = "referee"


@dataclass(frozen=True)
class Move:
    role: str
    output: str
    notes: str = ""
    seconds: float = 0


@dataclass
class Line:
    """Of a transcript."""

    speaker: str  # a role, or REFEREE
    text: str
    to: str = ""  # the one role that heard it, if any
    private: str = ""  # what the speaker thought, or wrote and was not passed on
    is_briefing: bool = False


@dataclass(frozen=True)
class Call:
    """A referee's decision on one reply.

    Attributes:
        passed_on: What the other side hears. If there is anything, it is then their turn.
        retort: An answer to the speaker, who goes again if nothing was passed on.
        ends: Whether the dialogue is over.
        aside: A note for the other side, after what was passed on or shown.
        shown: What the other side sees if a person plays it, although the turn does not pass.
    """

    passed_on: str | None = None
    retort: str = ""
    ends: bool = False
    aside: str = ""
    shown: str = ""


@dataclass
class Table:
    """One playing of one sample."""

    players: Mapping[str, Solver]  # by role
    seed: int = 0
    moves: list[Move] = field(default_factory=list)  # those given are replayed, not asked for
    on_move: Callable[[Sequence[Move]], Awaitable[object]] | None = None
    material: Mapping[str, Any] = field(default_factory=dict)  # what all the samples share
    lines: list[Line] = field(default_factory=list, init=False)
    played: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self.rng = random.Random(self.seed)

    @property
    def seconds(self) -> float:
        """That the players have taken so far."""
        return sum(move.seconds for move in self.moves[: self.played])

    def seat(self, role: str, briefing: str = "", messages: Sequence[Message] = ()) -> "Seat":
        """Return a `Seat` for `role`, which knows only its `briefing` and any earlier `messages`.

        A role can be seated again, and then remembers nothing.
        """
        if briefing:
            self.lines.append(Line(REFEREE, briefing, role, is_briefing=True))
        for message in messages:
            own, text = message.role == "assistant", message.text
            self.lines.append(Line(role, text) if own else Line(REFEREE, text, role))
        return Seat(self, role, briefing, list(messages))

    async def move(self, role: str, state: TaskState) -> Move:
        if self.played < len(self.moves) and self.moves[self.played].role != role:
            del self.moves[self.played :]  # they were made under other rules
        if self.played == len(self.moves):
            start = time.monotonic()
            solved = await self.players[role].solve(state)
            # Silence would win or lose the game for the other side.
            if len(self.players) > 1 and not solved.output.strip():
                raise ProviderError(
                    Fault.EMPTY, f"The {role} gave no reply. Is its token limit too low?"
                )
            self.moves.append(Move(role, solved.output, solved.notes, time.monotonic() - start))
            if self.on_move:
                await self.on_move(self.moves)
        self.played += 1
        return self.moves[self.played - 1]


@dataclass
class Seat:
    """What one player knows: their own turns as the assistant's, all else as the user's."""

    table: Table
    role: str
    briefing: str
    messages: list[Message]
    notes: dict[int, str] = field(default_factory=dict)

    @property
    def is_person(self) -> bool:
        return isinstance(self.table.players.get(self.role), Person)

    def tell(self, text: str) -> None:
        """The referee's words, for this player alone."""
        self.table.lines.append(Line(REFEREE, text, self.role))
        self._add("user", text)

    def say(self, text: str, to: "Seat") -> None:
        """Words that the rules put in this player's mouth."""
        self.table.lines.append(Line(self.role, text, to.role))
        self._add("assistant", text)
        to._add("user", text)

    async def speak(self) -> str:
        state = TaskState(self.briefing, [*self.messages], {**self.notes}, self.table.seed)
        move = await self.table.move(self.role, state)
        self.table.lines.append(Line(self.role, move.output, private=move.notes))
        self._add("assistant", move.output)
        if move.notes:
            self.notes[len(self.messages) - 1] = move.notes
        return move.output

    def _add(self, kind: Literal["user", "assistant"], text: str) -> None:
        """Several providers refuse an empty turn, or two in a row from one side."""
        text = text if text.strip() else SILENCE
        if self.messages and self.messages[-1].role == kind:
            text = f"{self.messages.pop().text}\n\n{text}"
        self.messages.append(Message(kind, text))


async def converse(
    first: Seat,
    second: Seat | None,
    referee: Callable[[Seat, str], Call | Awaitable[Call]],
    most_replies: int,
) -> bool:
    """Let two players speak in turn, with a referee between them.

    Args:
        first: The seat that speaks first.
        second: The other seat, or None if the first talks only to the referee.
        referee: A function, which may be async, from the speaker and the reply to a `Call`.
        most_replies: The limit on both sides' replies together.

    Returns:
        True if the referee ended the dialogue, and False if the limit did.
    """
    speaker, listener = first, second
    for _ in range(most_replies):
        reply = await speaker.speak()
        line = speaker.table.lines[-1]
        decided = referee(speaker, reply)
        call = decided if isinstance(decided, Call) else await decided
        if call.retort:
            speaker.tell(call.retort)
        heard = call.passed_on
        if heard is None and call.shown and listener and listener.is_person:
            heard = call.shown
        if listener and heard is not None:
            if heard.strip() != reply.strip():
                line.private = f"{line.private}\n\n{reply}".strip()
            line.text, line.to = heard, listener.role
            listener._add("user", heard)
            if call.aside:
                listener.tell(call.aside)
        if listener and call.passed_on is not None:
            speaker, listener = listener, speaker
        if call.ends:
            return True
    return False
