"""Dealing battles and taking votes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from arena.actions.ballot_box import add_vote, close_battle, close_with_vote
from arena.actions.limits import spend_allowance
from arena.actions.writing import insert, write_turn
from arena.errors import Conflict, NotFound
from arena.formats.records import SourceKind
from arena.models import Answer, Arena, Battle, User, Vote, Voter
from arena.models.secrets import keyed_digest, new_secret, secret_digest
from arena.models.votes import SITE_SOURCE
from arena.queries import battles as queries
from arena.queries.arenas import Caller
from arena.queries.dealing import Seat, ballot_of, drawn_answers, seat_of
from arena.queries.pools import pools_as_of, sampled_pairs
from ratings.outcomes import Outcome
from ratings.pairing import Entry

# Room for skips, reloads and the battle that the page fetches ahead.
BATTLES_PER_VOTE = 3


def voter_for(arena: Arena, caller: Caller, cookie: str, address: str) -> Voter:
    """The voter who asks for a battle, new if need be."""
    caller.check_may_vote(arena)
    spend_battle(address)
    in_browser = queries.voter_by_cookie(arena, cookie)
    digest, new = secret_digest(cookie), {"address_digest": address_digest(arena, address)}
    if caller.user is None:
        return in_browser or _newcomer(Voter(arena=arena, cookie_digest=digest, **new))
    if in_browser and in_browser.user_id == caller.user.pk:
        return in_browser
    if in_browser and in_browser.user_id is None:
        return _sign_in(in_browser, caller.user)
    # An account's history follows it between browsers.
    defaults = new if in_browser else new | {"cookie_digest": digest}
    return Voter.objects.get_or_create(arena=arena, user=caller.user, defaults=defaults)[0]


def _newcomer(voter: Voter) -> Voter:
    with write_turn():
        if insert(voter, unless_taken=True):
            return voter
    return voter.arena.voters.get(cookie_digest=voter.cookie_digest)  # another tab was first


def address_digest(arena: Arena, address: str) -> str:
    return address and keyed_digest(f"address {arena.pk} {address}")


def spend_battle(address: str) -> None:
    limit = BATTLES_PER_VOTE * settings.ARENA_VOTES_PER_MINUTE
    spend_allowance("battles", limit, f"address {address}")


@transaction.atomic
def _sign_in(anonymous: Voter, user: User) -> Voter:
    """The account takes over what was seen in this browser before."""
    if account := Voter.objects.filter(arena=anonymous.arena_id, user=user).first():
        anonymous.battles.update(voter=account, place=None)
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
    known = Voter.objects.select_for_update(no_key=True).get(pk=voter.pk).disclosed
    new = [one for one in wordings if one not in known]
    Voter.objects.filter(pk=voter.pk).update(disclosed=known + new)


def next_battle(
    arena: Arena, voter: Voter, resume: bool = False, showing: str = ""
) -> Battle | None:
    """A new battle, or one that the voter left open: first if they resume, else as a last resort.

    `showing` is the token of the battle on their screen, which is never given again.
    """
    return deal(arena, voter, resume, showing)[0]


def deal(arena: Arena, voter: Voter, resume: bool, showing: str) -> tuple[Battle | None, Seat]:
    """`next_battle`, with where the voter stood."""
    while True:
        seat = seat_of(arena, voter)
        if resume and (battle := _left_open(voter, showing)):
            return battle, seat
        sides = _draw(arena, seat)
        if not (answers := sides and drawn_answers(sides)):
            return _left_open(voter, showing), seat
        battle = _battle_of(voter, *answers, place=seat.last_place + 1)
        with write_turn():
            # If another tab took the place, its battle may hold one of these answers.
            if insert(battle, unless_taken=True):
                return battle, seat


def _draw(arena: Arena, seat: Seat) -> tuple[Entry, Entry] | None:
    sample, rng = sampled_pairs(arena), np.random.default_rng()
    pools = pools_as_of(arena, seat.latest_snapshot)
    drawn = (pool.draw(weights, seat.history, rng) for pool, weights in pools)
    return (sample and sample.draw(seat.history, rng)) or next(filter(None, drawn), None)


def create_battle(voter: Voter, a: Answer, b: Answer) -> Battle:
    insert(battle := _battle_of(voter, a, b))
    return battle


def _battle_of(voter: Voter, a: Answer, b: Answer, place: int | None = None) -> Battle:
    turns = min(len(a.prompt.turns), len(a.turns), len(b.turns))
    shown = {"prompt": a.prompt, "answer_a": a, "answer_b": b, "turns": turns}
    return Battle(arena_id=voter.arena_id, voter=voter, place=place, **shown)


def _left_open(voter: Voter, showing: str) -> Battle | None:
    past = queries.past_battles(voter)
    learnt = queries.learnt_wordings(voter, past)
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
        a, b = battle.answer_a, battle.answer_b
        # Names that reach the voter after this moment come too late to sway the vote.
        source, knew_an_author = ballot_of(battle)
        is_blind = not (knew_an_author or a.names_author or b.names_author)
        new = _vote_of(battle.arena_id, source, battle.voter_id, a, b, choice, is_blind, battle)
        if close_with_vote(battle, new, seconds, battle.arena.reveal_names):
            return new
    _read_again(battle)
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
    if not close_battle(battle, Battle.State.SKIPPED, seconds, reveal=False):
        _read_again(battle)
    if battle.state == Battle.State.VOTED:
        raise Conflict("This battle already has a vote, which stands.")


def _read_again(battle: Battle) -> None:
    try:
        battle.refresh_from_db(fields=["state", "closed_at", "names_revealed"])
    except Battle.DoesNotExist:
        raise NotFound("This battle has lapsed, or its answers have left the arena.") from None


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
    vote = _vote_of(arena.pk, source.pk, voter, a, b, choice, is_blind, battle)
    vote.time = battle.closed_at if battle else timezone.now()
    add_vote(vote)
    return vote


def _vote_of(
    arena: int,
    source: int,
    voter: int,
    a: Answer,
    b: Answer,
    choice: Outcome,
    is_blind: bool,
    battle: Battle | None,
) -> Vote:
    return Vote(
        arena_id=arena,
        source_id=source,
        key=new_secret(),
        contestant_a_id=a.contestant_id,
        contestant_b_id=b.contestant_id,
        outcome=Outcome(choice).value,
        prompt_id=a.prompt_id,
        voter_id=voter,
        answer_a_id=a.pk,
        answer_b_id=b.pk,
        battle_id=battle.pk if battle else None,
        is_blind=is_blind,
    )
