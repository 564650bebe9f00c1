"""What is known of an arena's voters, for its owners alone."""

from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime

import numpy as np
from django.db.models import Q

from arena.arenas.models.arenas import Arena
from arena.arenas.models.boards import Board
from arena.arenas.models.prompts import LIVE_PROMPT_SET
from arena.arenas.models.votes import Vote
from arena.boards.vote_filter import Reason, filter_votes
from arena.boards.vote_records import records_of
from arena.messages.items import item_digest, opening_of, question_in
from arena.messages.parts import Messages, TextPart, without
from arena.text.repeats import Asking
from arena.voting.observed_votes import Observed
from ratings.arrays import Ints
from ratings.numbering import UNKNOWN


def observe(board: Board) -> Observed:
    """Gather the votes that count on the board, or would but for an owner's decision."""
    filtered = filter_votes(board)
    wanted = Reason.NONE, Reason.DECISION
    votes = [vote for vote in records_of(filtered) if vote.reason in wanted]
    timed = dict(_timings(board.arena))
    addresses = dict(
        board.arena.voters.exclude(address_digest="").values_list("pk", "address_digest")
    )
    timings = [timed.get(vote.pk, (np.nan, np.nan)) for vote in votes]
    seconds, characters = np.array(timings).reshape(-1, 2).T
    return Observed(
        filtered.encoded(np.isin(filtered.reasons, wanted)),
        item=_numbered(vote.answer_pair for vote in votes),
        seconds=seconds,
        characters=characters,
        time=np.array([vote.time.timestamp() if vote.time else np.nan for vote in votes]),
        address=_numbered(addresses.get(vote.voter) for vote in votes),
    )


def _numbered(values: Iterable[Hashable]) -> Ints:
    places: dict[Hashable, int] = {}
    numbers = (UNKNOWN if one is None else places.setdefault(one, len(places)) for one in values)
    return np.fromiter(numbers, np.intp)


def _timings(arena: Arena) -> Iterator[tuple[int, tuple[float, int]]]:
    """By vote, the seconds taken and the characters shown. A page can claim any time, so it gets
    no more than has passed since the battle was dealt, or since that voter's last vote."""
    last: dict[int | None, datetime] = {}
    rows = Vote.objects.filter(arena=arena, battle__isnull=False).order_by("time")
    for pk, voter, claimed, dealt, closed, *styles in rows.values_list(
        *("pk", "voter", "battle__seconds_on_screen", "battle__created_at", "battle__closed_at"),
        *("answer_a__style", "answer_b__style"),
    ).iterator():
        passed = (closed - max(dealt, last.get(voter, dealt))).total_seconds()
        last[voter] = closed
        seconds = passed if claimed is None else min(claimed, passed)
        yield pk, (seconds, sum(style[0] for style in styles))


def askings(arena: Arena, votes: Iterable[tuple[int, int | None]]) -> Iterator[Asking]:
    """From each vote's prompt and voter. What voters typed here was asked once for each vote.
    In another arena's log, each asking is a prompt with one vote; one with more is a set task."""
    by_prompt: dict[int, list[int | None]] = {}
    for prompt, voter in votes:
        by_prompt.setdefault(prompt, []).append(voter)
    is_live = ~Q(live_key="") | Q(prompt_set=LIVE_PROMPT_SET)
    prompts = arena.prompts.annotate(is_live=is_live).values_list("pk", "messages", "is_live")
    for pk, item, was_typed_here in prompts.iterator():
        if not item or not (voters := by_prompt.get(pk)):
            continue
        if was_typed_here or len(voters) == 1:
            opening = opening_of(item)
            text, context = question_in(opening), _context_digest(opening)
            yield from (Asking(pk, text, voter, context) for voter in voters)


def _context_digest(opening: Messages) -> str:
    """Return a fingerprint of the history, documents and media that a question is about."""
    said = [message for message in opening if message.role != "system"]
    context = (*said[:-1], *without(said[-1:], TextPart))
    return item_digest(context) if context else ""
