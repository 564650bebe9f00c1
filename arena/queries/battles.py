from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db.models import Q, QuerySet

from arena.errors import NotFound
from arena.models import Arena, Battle, Board, Combination, Ending, Source, Vote, Voter
from arena.models.secrets import secret_digest
from arena.queries.arenas import Caller
from arena.queries.contestants import answers_to_vote_on, canonical_contestants
from arena.text.reasoning import final_answer
from ratings.arrays import Floats
from ratings.pairing import Entry, History, ListedPairs, Pool, Wording

# Whether a voter has been told who wrote a text, given its prompt and its wording.
Knowledge = Callable[[int, str], bool]


@dataclass(frozen=True)
class Turn:
    prompt: str
    a: str
    b: str


def voter_by_cookie(arena: Arena, cookie: str) -> Voter | None:
    return Voter.objects.filter(arena=arena, cookie_digest=secret_digest(cookie)).first()


def own_voters(arena: Arena, caller: Caller, cookie: str) -> QuerySet[Voter]:
    is_theirs = Q(cookie_digest=secret_digest(cookie))
    return arena.voters.filter(is_theirs | Q(user=caller.user) if caller.user else is_theirs)


def battles_in_full() -> QuerySet[Battle]:
    return Battle.objects.select_related(
        "arena",
        "voter",
        "prompt",
        "answer_a__contestant",
        "answer_b__contestant",
    )


def battle_for_voter(token: str, caller: Caller, cookie: str) -> Battle:
    battle = battles_in_full().filter(token=token).first()
    if battle and caller.may_view(battle.arena) and is_that_voter(battle.voter, caller, cookie):
        return battle
    raise NotFound("There is no such battle for this voter. Is the voter cookie being sent?")


def is_that_voter(voter: Voter, caller: Caller, cookie: str) -> bool:
    by_cookie = cookie and voter.cookie_digest == secret_digest(cookie)
    return bool(by_cookie or (caller.user and voter.user_id == caller.user.pk))


def shown_turns(battle: Battle) -> list[Turn]:
    """All that a voter may see before voting."""
    turns = zip(battle.prompt.turns, battle.answer_a.turns, battle.answer_b.turns, strict=False)
    return [Turn(prompt, final_answer(a), final_answer(b)) for prompt, a, b in turns][
        : battle.turns
    ]


def shown_endings(battle: Battle) -> list[dict[str, str]]:
    """For each turn, a remark on each side that was cut off."""
    sides = {"a": battle.answer_a.endings, "b": battle.answer_b.endings}
    return [
        {
            side: Ending(endings[turn]).label
            for side, endings in sides.items()
            if endings and endings[turn] != Ending.COMPLETE
        }
        for turn in range(battle.turns)
    ]


@dataclass(frozen=True)
class PastBattle:
    token: str
    state: str
    names_revealed: bool
    prompt: int
    answers: frozenset[int]
    wordings: frozenset[Wording]


def past_battles(voter: Voter) -> list[PastBattle]:
    rows = voter.battles.order_by("pk").values_list(
        *("token", "state", "names_revealed", "prompt", "answer_a", "answer_b"),
        *("answer_a__wording", "answer_b__wording"),
    )
    return [
        PastBattle(
            token,
            state,
            revealed,
            prompt,
            frozenset((a, b)),
            frozenset((prompt, _text_number(digest)) for digest in digests),
        )
        for token, state, revealed, prompt, a, b, *digests in rows
    ]


def learnt_wordings(voter: Voter, past: list[PastBattle]) -> set[Wording]:
    """The answers whose author the voter has been told."""
    read = {(prompt, _text_number(wording)) for prompt, wording in voter.disclosed}
    return read.union(*(battle.wordings for battle in past if battle.names_revealed))


def knowledge_of(arena: Arena, caller: Caller, cookie: str) -> Knowledge:
    """That of this browser and this account together."""
    learnt = set[Wording]().union(
        *(learnt_wordings(one, past_battles(one)) for one in own_voters(arena, caller, cookie))
    )
    return lambda prompt, wording: (prompt, _text_number(wording)) in learnt


def history_of(past: list[PastBattle], learnt: set[Wording], reveal_names: bool) -> History:
    barred = set(learnt)
    if reveal_names:
        # A vote on an open battle will reveal its answers, so no other battle may hold them.
        barred.update(*(one.wordings for one in past if one.state == Battle.State.OPEN))
    return History(barred, {one.answers for one in past}, {one.prompt for one in past})


def has_learnt_an_author(voter: Voter, battle: Battle) -> bool:
    shown = [battle.answer_a.wording, battle.answer_b.wording]
    return knows_author_of(voter, battle.prompt_id, shown)


def knows_author_of(voter: Voter, prompt: int, shown: list[str]) -> bool:
    """Of an answer with any of these wordings."""
    if any([prompt, wording] in voter.disclosed for wording in shown):
        return True
    told = voter.battles.filter(prompt=prompt, names_revealed=True)
    return told.filter(Q(answer_a__wording__in=shown) | Q(answer_b__wording__in=shown)).exists()


def weighted_pools(arena: Arena) -> list[tuple[Pool, Floats]]:
    """The answers to draw from, in order of preference, each with its pairs' weights."""
    return _weighted_pools(arena, arena.revision, latest_snapshot_id(arena))


def sampled_pairs(arena: Arena) -> ListedPairs | None:
    """The judge's pairs, while voters are served a sample of them for the combined board."""
    if (source := _sampled_source(arena, arena.revision)) is None:
        return None
    version = Source.objects.filter(pk=source).values_list("version", flat=True).first()
    return _sampled_pairs(arena, arena.revision, source, version)


def latest_snapshot_id(arena: Arena) -> int | None:
    return _main_board(arena).values_list("latest", flat=True).first()


def pair_votes_of(arena: Arena) -> dict[tuple[int, int], int]:
    counts = _main_board(arena).values_list("pair_votes", flat=True).get()
    return {(one, other): count for one, other, count in counts}


def can_hold_battles(arena: Arena) -> bool:
    return _pools(arena, arena.revision)[-1].has_pairs


@lru_cache(maxsize=32)
def _weighted_pools(arena: Arena, revision: UUID, _latest: int | None) -> list[tuple[Pool, Floats]]:
    pair_votes = pair_votes_of(arena)
    return [(pool, pool.weights(pair_votes)) for pool in _pools(arena, revision)]


@lru_cache(maxsize=16)
def _pools(arena: Arena, _revision: UUID) -> list[Pool]:
    """Votes on an answer that names its author do not count, so such answers come last."""
    answers = answers_to_vote_on(arena)
    rows = list(answers.values_list("pk", "contestant", "prompt", "wording", "names_author"))
    canonical = canonical_contestants(arena)
    blind: list[Entry] = []
    others: list[Entry] = []
    for pk, contestant, prompt, digest, names_author in rows:
        if not (model := canonical[contestant]).is_retired:
            entry = Entry(pk, model.pk, prompt, _text_number(digest))
            (others if names_author else blind).append(entry)
    return [Pool(blind), Pool(blind + others)] if others else [Pool(blind)]


@lru_cache(maxsize=16)
def _sampled_source(arena: Arena, _revision: UUID) -> int | None:
    serving = Combination.objects.filter(arena=arena, serves_sample=True)
    return serving.values_list("source", flat=True).first()


@lru_cache(maxsize=16)
def _sampled_pairs(
    arena: Arena, revision: UUID, source: int, _version: int | None
) -> ListedPairs | None:
    votes = Vote.objects.visible().filter(source=source, is_excluded=False)
    pairs = list(
        votes.exclude(answer_a=None).exclude(answer_b=None).values_list("answer_a", "answer_b")
    )
    return _pools(arena, revision)[0].among(pairs) if pairs else None


def _main_board(arena: Arena) -> QuerySet[Board]:
    return Board.objects.filter(arena=arena, source=None, parent=None)


def _text_number(digest: str) -> int:
    return int(digest[:15], 16)
