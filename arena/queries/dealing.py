"""What dealing a battle and taking its vote read. None of it grows with the arena."""

import json
from dataclasses import dataclass

from django.db import transaction

from arena.errors import NotFound
from arena.formats.records import SourceKind
from arena.models import Answer, Arena, Battle, Prompt, Voter
from arena.models.votes import SITE_SOURCE
from arena.queries.battles import has_learnt_an_author, history_of, learnt_wordings, past_battles
from arena.queries.prepared import Shape, rows
from ratings.pairing import Entry, History

# After asking about this many prompts one by one, reading all of a voter's battles is cheaper.
SINGLE_PROMPTS = 2
_SEAT = """
    SELECT
        (SELECT disclosed FROM arena_voter WHERE id = %s),
        (SELECT latest_id FROM arena_board
            WHERE arena_id = %s AND source_id IS NULL AND parent_id IS NULL),
        EXISTS (SELECT 1 FROM arena_rubric WHERE arena_id = %s AND is_shown),
        (SELECT COUNT(*) FROM arena_vote WHERE voter_id = %s),
        COALESCE(MAX(place), 0), {prompts}
    FROM arena_battle WHERE voter_id = %s
"""
_SEATS = {
    "sqlite": _SEAT.format(prompts="group_concat(prompt_id)"),
    "postgresql": _SEAT.format(prompts="string_agg(prompt_id::text, ',')"),
}
_ANSWER = Shape(Answer, "answer", "prompt", "contestant", "turns", "endings")
_PROMPT = Shape(Prompt, "prompt", "turns", "category")
_ANSWERS = f"""
    SELECT {_ANSWER}, {_PROMPT}
    FROM arena_answer answer JOIN arena_prompt prompt ON prompt.id = answer.prompt_id
    WHERE answer.id IN (%s, %s) AND NOT answer.is_withdrawn
        AND NOT EXISTS (SELECT 1 FROM arena_load WHERE id = answer.load_id AND NOT is_visible)
"""
# The sum keeps the database on the voter's battles, which are fewer than the prompt's.
_BALLOT = """
    SELECT (SELECT id FROM arena_source WHERE arena_id = %s AND kind = %s AND name = %s), disclosed,
        EXISTS (
            SELECT 1 FROM arena_battle WHERE voter_id = voter.id AND prompt_id + 0 = %s
                AND names_revealed
        )
    FROM arena_voter voter WHERE id = %s
"""


@dataclass(frozen=True)
class Seat:
    """Where a voter stands at one moment."""

    last_place: int  # of the battles dealt to them
    votes_cast: int
    shows_rubric: bool
    history: History
    latest_snapshot: int | None


class _StoredHistory(History):
    """Reads a voter's battles only once a prompt that they have met is drawn."""

    def __init__(self, voter: Voter, prompts: set[int], reveal_names: bool) -> None:
        super().__init__(barred=learnt_wordings(voter, []), prompts=prompts)
        self._voter, self._reveal_names, self._unread = voter, reveal_names, set(prompts)

    def allows(self, one: Entry, other: Entry) -> bool:
        if one.prompt in self._unread:
            is_alone = len(self.prompts) - len(self._unread) < SINGLE_PROMPTS
            past = past_battles(self._voter, one.prompt if is_alone else None)
            read = history_of(past, learnt_wordings(self._voter, past), self._reveal_names)
            self.barred |= read.barred
            self.met |= read.met
            self._unread = self._unread - {one.prompt} if is_alone else set()
        return super().allows(one, other)


def seat_of(arena: Arena, voter: Voter) -> Seat:
    """Also brings `voter.disclosed` up to date."""
    statement = _SEATS[transaction.get_connection().vendor]
    [(disclosed, latest, rubric, votes, place, listed)] = rows(
        statement, voter.pk, arena.pk, arena.pk, voter.pk, voter.pk
    )
    voter.disclosed = json.loads(disclosed or "[]")
    prompts = set(map(int, listed.split(","))) if listed else set()
    history = _StoredHistory(voter, prompts, arena.reveal_names)
    return Seat(place, votes, bool(rubric), history, latest)


def drawn_answers(sides: tuple[Entry, Entry]) -> tuple[Answer, Answer] | None:
    """With their prompt. None if their load has just been undone."""
    found = rows(_ANSWERS, sides[0].answer, sides[1].answer)
    if len(found) < 2:
        return None
    cells = iter(found[0])
    one, other = _ANSWER.read(cells), _ANSWER.read(iter(found[1]))
    one.prompt = other.prompt = _PROMPT.read(cells)
    return (one, other) if one.pk == sides[0].answer else (other, one)


def ballot_of(battle: Battle) -> tuple[int, bool]:
    """The source that its vote belongs to, and whether the voter knows an author by now."""
    site = battle.arena_id, SourceKind.PEOPLE.value, SITE_SOURCE
    if not (found := rows(_BALLOT, *site, battle.prompt_id, battle.voter_id)):
        raise NotFound("This battle's arena has been deleted.")
    [(source, disclosed, has_met_prompt)], voter = found, battle.voter
    voter.disclosed = json.loads(disclosed)
    return source, bool(has_met_prompt or voter.disclosed) and has_learnt_an_author(voter, battle)
