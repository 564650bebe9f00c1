"""Dealing battles and taking votes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from arena.actions.boards import boards_showing, request_refit
from arena.actions.limits import spend_allowance
from arena.errors import Conflict, NotFound
from arena.formats.records import SourceKind
from arena.models import Answer, Arena, Battle, User, Vote, Voter
from arena.models.secrets import keyed_digest, new_secret, secret_digest
from arena.models.votes import SITE_SOURCE
from arena.queries import battles as queries
from arena.queries.arenas import Caller
from arena.queries.contestants import answers_of
from ratings.outcomes import Outcome
from ratings.pairing import Entry, Wording

# Room for skips, reloads and the battle that the page fetches ahead.
BATTLES_PER_VOTE = 3


def voter_for(arena: Arena, caller: Caller, cookie: str, address: str) -> Voter:
    """The voter who asks for a battle, new if need be."""
    caller.check_may_vote(arena)
    spend_battle(address)
    in_browser = queries.voter_by_cookie(arena, cookie)
    digest, new = secret_digest(cookie), {"address_digest": address_digest(arena, address)}
    if caller.user is None:
        return in_browser or arena.voters.get_or_create(cookie_digest=digest, defaults=new)[0]
    if in_browser and in_browser.user_id == caller.user.pk:
        return in_browser
    if in_browser and in_browser.user_id is None:
        return _sign_in(in_browser, caller.user)
    # An account's history follows it between browsers.
    defaults = new if in_browser else new | {"cookie_digest": digest}
    return Voter.objects.get_or_create(arena=arena, user=caller.user, defaults=defaults)[0]


def address_digest(arena: Arena, address: str) -> str:
    return address and keyed_digest(f"address {arena.pk} {address}")


def spend_battle(address: str) -> None:
    limit = BATTLES_PER_VOTE * settings.ARENA_VOTES_PER_MINUTE
    spend_allowance("battles", limit, f"address {address}")


@transaction.atomic
def _sign_in(anonymous: Voter, user: User) -> Voter:
    """The account takes over what was seen in this browser before."""
    if account := Voter.objects.filter(arena=anonymous.arena_id, user=user).first():
        anonymous.battles.update(voter=account)
        anonymous.conversations.update(voter=account)
        anonymous.plays.update(voter=account)
        _add_disclosed(account, anonymous.disclosed)
        Voter.objects.filter(pk=anonymous.pk).update(cookie_digest="")
        return account
    Voter.objects.filter(pk=anonymous.pk).update(user=user)
    return anonymous


@transaction.atomic
def disclose(voter: Voter, answers: Iterable[Answer]) -> None:
    """The voter is about to read these with their author's name, so can never judge them blind."""
    _add_disclosed(voter, [[answer.prompt_id, answer.wording] for answer in answers])


def _add_disclosed(voter: Voter, wordings: list[Any]) -> None:
    known = _locked(voter.pk).disclosed
    new = [one for one in wordings if one not in known]
    Voter.objects.filter(pk=voter.pk).update(disclosed=known + new)


def _locked(voter: int) -> Voter:
    return Voter.objects.select_for_update(no_key=True).get(pk=voter)


def next_battle(
    arena: Arena, voter: Voter, resume: bool = False, showing: str = ""
) -> Battle | None:
    """A new battle, or one that the voter left open: first if they resume, else as a last resort.

    `showing` is the token of the battle on their screen, which is never given again.
    """
    sample, pools = queries.sampled_pairs(arena), queries.weighted_pools(arena)
    with transaction.atomic():
        # Two tabs take turns here, so they are never dealt the same answer.
        voter = _locked(voter.pk)
        past = queries.past_battles(voter)
        learnt = queries.learnt_wordings(voter, past)
        history = queries.history_of(past, learnt, arena.reveal_names)
        if resume and (battle := _left_open(past, learnt, showing)):
            return battle
        rng = np.random.default_rng()
        drawn = (pool.draw(weights, history, rng) for pool, weights in pools)
        sides = (sample and sample.draw(history, rng)) or next(filter(None, drawn), None)
        return (sides and _deal(arena, voter, sides)) or _left_open(past, learnt, showing)


def _deal(arena: Arena, voter: Voter, sides: tuple[Entry, Entry]) -> Battle | None:
    found = answers_of(arena).select_related("prompt")
    if len(answers := found.in_bulk([one.answer for one in sides])) < 2:
        return None  # their load has just been undone
    a, b = (answers[one.answer] for one in sides)
    return create_battle(voter, a, b)


def create_battle(voter: Voter, a: Answer, b: Answer) -> Battle:
    turns = min(len(a.prompt.turns), len(a.turns), len(b.turns))
    return Battle.objects.create(
        arena_id=voter.arena_id, voter=voter, prompt=a.prompt, answer_a=a, answer_b=b, turns=turns
    )


def _left_open(past: list[queries.PastBattle], learnt: set[Wording], showing: str) -> Battle | None:
    for one in past:
        if one.state == Battle.State.OPEN and one.token != showing and not one.wordings & learnt:
            battle = queries.battles_in_full().get(token=one.token)
            a, b = battle.answer_a.contestant.canonical, battle.answer_b.contestant.canonical
            if a != b and not a.is_retired and not b.is_retired:
                return battle
    return None


def cast_vote(battle: Battle, choice: Outcome, address: str, seconds: float | None = None) -> Vote:
    """Record the one vote on a battle. The same choice again returns the same vote."""
    if battle.state == Battle.State.OPEN:
        spend_vote(battle.voter_id, address)
    with transaction.atomic():
        knew_an_author = queries.has_learnt_an_author(_locked(battle.voter_id), battle)
        if _close(battle, Battle.State.VOTED, seconds, reveal=battle.arena.reveal_names):
            return _record(battle, choice, knew_an_author)
    vote = Vote.objects.filter(battle=battle).first()
    if vote is None:
        raise Conflict("This battle was skipped, so it takes no vote.")
    if vote.outcome != choice:
        raise Conflict("This battle already has a different vote, which stands.")
    return vote


def spend_vote(voter: int, address: str) -> None:
    limit = settings.ARENA_VOTES_PER_MINUTE
    spend_allowance("votes", limit, f"voter {voter}", f"address {address}")


def skip_battle(battle: Battle, seconds: float | None = None) -> None:
    _close(battle, Battle.State.SKIPPED, seconds, reveal=False)
    if battle.state == Battle.State.VOTED:
        raise Conflict("This battle already has a vote, which stands.")


def _close(battle: Battle, state: Battle.State, seconds: float | None, reveal: bool) -> bool:
    # Of two simultaneous clicks, only one still finds the battle open.
    closed = Battle.objects.filter(pk=battle.pk, state=Battle.State.OPEN).update(
        state=state, closed_at=timezone.now(), seconds_on_screen=seconds, names_revealed=reveal
    )
    try:
        battle.refresh_from_db(fields=["state", "closed_at", "names_revealed"])
    except Battle.DoesNotExist:
        raise NotFound("This battle has lapsed, or its answers have left the arena.") from None
    return bool(closed)


def _record(battle: Battle, choice: Outcome, knew_an_author: bool) -> Vote:
    a, b = battle.answer_a, battle.answer_b
    is_blind = not (knew_an_author or a.names_author or b.names_author)
    return record_vote(battle.arena, battle.voter_id, a, b, choice, is_blind, battle)


def record_vote(
    arena: Arena,
    voter: int,
    a: Answer,
    b: Answer,
    choice: Outcome,
    is_blind: bool,
    battle: Battle | None = None,
) -> Vote:
    """Call this in the transaction that closes the battle, uploaded or live."""
    source = arena.sources.get(kind=SourceKind.PEOPLE, name=SITE_SOURCE)
    vote = Vote.objects.create(
        arena=arena,
        source=source,
        key=new_secret(),
        contestant_a_id=a.contestant_id,
        contestant_b_id=b.contestant_id,
        outcome=choice,
        prompt_id=a.prompt_id,
        voter_id=voter,
        answer_a=a,
        answer_b=b,
        battle=battle,
        is_blind=is_blind,
        time=battle.closed_at if battle else timezone.now(),
    )
    request_refit(boards_showing(source), added_vote=True)
    return vote
