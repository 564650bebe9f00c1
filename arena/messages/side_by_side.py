"""Two traces as voters and judges compare them: what they share once, and the rest on each side."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from arena.messages.answers import is_from_model
from arena.messages.items import trimmed
from arena.messages.parts import (
    DocumentPart,
    Message,
    MessagePart,
    Messages,
    parts_of,
    without,
)
from arena.messages.shared_item import CommonParts, common_parts, compared, with_common_system
from arena.messages.tool_use import uniform_pair
from arena.messages.traces import Trace, Turn


@dataclass(frozen=True)
class Round:
    """Messages that both sides have, and then each side's own."""

    shared: Messages
    a: Messages
    b: Messages
    turns: range  # those of the traces that `a` and `b` hold


@dataclass(frozen=True)
class SideBySide:
    """The `withheld` parts are system prompts and tools that only one side had. They would tell
    the sides apart, so they are shown only with the models' names."""

    rounds: tuple[Round, ...]
    withheld_a: tuple[MessagePart, ...] = ()
    withheld_b: tuple[MessagePart, ...] = ()


def side_by_side(a: Trace, b: Trace) -> SideBySide:
    """Compare logged conversations whole, and others through the turns that both have."""
    a, b = uniform_pair(a, b)
    system_a, system_b = _system_messages(a.messages), _system_messages(b.messages)
    common = common_parts([system_a, system_b])
    turns_a, turns_b = _with_system_parts(a, common), _with_system_parts(b, common)
    is_logged = a.is_logged or b.is_logged
    if a.is_logged != b.is_logged:
        # Only a log can end with the user's thanks or complaint, which would tell it apart.
        turns_a, turns_b = ([one for one in turns if one.reply] for turns in (turns_a, turns_b))
    if not is_logged:
        count = min(len(turns_a), len(turns_b))
        turns_a, turns_b = turns_a[:count], turns_b[:count]
    rounds = _rounds(turns_a, turns_b)
    return SideBySide(
        tuple(_with_history(rounds) if is_logged else rounds),
        _withheld(system_a, common),
        _withheld(system_b, common),
    )


def without_own_system(trace: Trace, items: Iterable[Messages]) -> Trace:
    """Return the trace with only the system parts that all these items have too."""
    common = common_parts(map(_system_messages, (trace.messages, *items)))
    return replace(trace, turns=tuple(_with_system_parts(trace, common)))


def _system_messages(messages: Messages) -> Messages:
    return tuple(message for message in messages if message.role == "system")


def _withheld(system: Messages, common: CommonParts) -> tuple[MessagePart, ...]:
    parts = (part for message in system for part in message.parts)
    return tuple(part for part in parts if compared("system", part) not in common)


def _with_system_parts(trace: Trace, common: CommonParts) -> list[Turn]:
    return [Turn(with_common_system(turn.request, common), turn.reply) for turn in trace.turns]


def _rounds(a: list[Turn], b: list[Turn]) -> list[Round]:
    """Make a round of each turn until the requests differ, and one more of all that is left."""
    rounds = []
    for at, (turn_a, turn_b) in enumerate(zip(a, b, strict=False)):
        shared = _shared_request(turn_a, turn_b, range(at, at + 1))
        if shared is None:
            break
        rounds.append(shared)
    done, count = len(rounds), max(len(a), len(b))
    if done < count:
        rest_a, rest_b = Trace(tuple(a[done:])).messages, Trace(tuple(b[done:])).messages
        # One side may have been given the other's first turns. What it then did stays its own.
        longest_request = max(len(turns[done].request) for turns in (a, b) if done < len(turns))
        common = min(_common_length(rest_a, rest_b), longest_request)
        rounds.append(Round(rest_a[:common], rest_a[common:], rest_b[common:], range(done, count)))
    return rounds


def _shared_request(a: Turn, b: Turn, turns: range) -> Round | None:
    """Return the two turns as a round, unless they were asked different things."""
    if _are_same(a.request, b.request):
        return Round(a.request, a.reply, b.reply, turns)
    asked = without(a.request, DocumentPart)
    if not _are_same(asked, without(b.request, DocumentPart)):
        return None
    # Each side lists all its documents, even the common ones, so that "[2]" keeps its meaning.
    return Round(asked, (*_documents(a), *a.reply), (*_documents(b), *b.reply), turns)


def _documents(turn: Turn) -> Messages:
    documents = parts_of(turn.request, DocumentPart)
    return (Message("user", documents),) if documents else ()


def _are_same(a: Messages, b: Messages) -> bool:
    return a == b or trimmed(a) == trimmed(b)


def _common_length(a: Messages, b: Messages) -> int:
    for length, (one, other) in enumerate(zip(a, b, strict=False)):
        if not _are_same((one,), (other,)):
            return length
    return min(len(a), len(b))


def _with_history(rounds: list[Round]) -> list[Round]:
    """The first turns of two logs are history, if they are the same on both sides."""
    replied = (at for at, one in enumerate(rounds) if any(map(is_from_model, one.a + one.b)))
    last = max(replied, default=0)
    history: list[Message] = []
    start = 0
    while start < last and _are_same(rounds[start].a, rounds[start].b):
        history += [*rounds[start].shared, *rounds[start].a]
        start += 1
    first = replace(rounds[start], shared=(*history, *rounds[start].shared))
    return [first, *rounds[start + 1 :]]
