"""A trace: an item and one answer to it, put together again as the conversation that took place."""

from dataclasses import dataclass
from itertools import groupby

from arena.messages.answers import is_from_model, is_logged, without_reasoning
from arena.messages.chats import numbered_calls
from arena.messages.items import requests_of
from arena.messages.parts import Message, Messages


@dataclass(frozen=True)
class Turn:
    request: Messages
    reply: Messages  # empty if the user had the last word


@dataclass(frozen=True)
class Trace:
    """A conversation as voters and judges get it: without reasoning, and with numbered calls."""

    turns: tuple[Turn, ...]
    is_logged: bool = False

    @property
    def messages(self) -> Messages:
        return tuple(message for turn in self.turns for message in (*turn.request, *turn.reply))


def trace_of(item: Messages, answer: Messages, opening: Messages = ()) -> Trace:
    """Return the trace, as far as both go. An `opening` stands in for the item's own."""
    requests = requests_of(item) or [()]
    request = opening or requests[0]
    turns = []
    for is_reply, run in groupby(answer, is_from_model):
        if is_reply:
            turns.append(Turn(request, tuple(run)))
            request = ()
            continue
        request = tuple(message for message in run if message.parts)
        if not request:
            if len(turns) >= len(requests):
                break
            request = requests[len(turns)]
    if request:
        turns.append(Turn(request, ()))
    return Trace(_as_shown(turns), is_logged(answer))


def _as_shown(turns: list[Turn]) -> tuple[Turn, ...]:
    chat = tuple(message for turn in turns for message in (*turn.request, *turn.reply))
    shown = iter(numbered_calls(without_reasoning(chat)))

    def take(messages: Messages) -> tuple[Message, ...]:
        return tuple(next(shown) for _ in messages)

    return tuple(Turn(take(turn.request), take(turn.reply)) for turn in turns)
