"""A person who plays at the terminal."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from arena.evals.asking import Halted
from arena.evals.solvers.base import Person, Solved, TaskState
from arena.text.printable import printable, storable


@dataclass
class Terminal(Person):
    """It holds up the event loop while it waits, so it suits one sample at a time."""

    keyboard: TextIO
    tell: Callable[[str], None]
    _last: TaskState | None = None

    async def solve(self, state: TaskState) -> Solved:
        seen = self._seen_of(state)
        if not seen:
            self._show("\n--- A new task ---\n" + state.description)
        for message in state.messages[seen:]:
            self._show(f"You: {message.text}" if message.role == "assistant" else message.text)
        self.tell("Your reply, on one line (Ctrl-D stops):")
        try:
            with _interruptible():
                reply = self.keyboard.readline()
        except (KeyboardInterrupt, UnicodeError):
            reply = ""
        if not reply:
            raise Halted("No reply came from the terminal.")
        self._last = state
        return Solved(storable(reply).strip())

    def _seen_of(self, state: TaskState) -> int:
        """How many of the messages are on the screen already, the last reply among them."""
        if not (last := self._last) or (last.seed, last.description) != (
            state.seed,
            state.description,
        ):
            return 0
        return len(last.messages) + 1 if len(state.messages) > len(last.messages) else 0

    def _show(self, text: str) -> None:
        self.tell("\n".join(map(printable, text.splitlines())))


@contextmanager
def _interruptible() -> Iterator[None]:
    """The loop's own handler of Ctrl-C would not run until the line had been read."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
