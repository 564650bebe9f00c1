"""What a participant does in a study. Each step takes the study's lock."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from arena.actions.battles import address_digest, spend_battle, spend_vote
from arena.actions.studying.dealing import assign, deal
from arena.actions.studying.places import lock_study, move, release_abandoned
from arena.errors import BadFields, Conflict, Forbidden, UserError
from arena.formats.names import quoted, tidy_name
from arena.models import Assignment, Battle, Participant, Study, StudyLink
from arena.models.secrets import secret_digest
from arena.queries import studies as queries
from arena.queries.battles import Knowledge
from arena.text.printable import storable
from ratings.outcomes import Outcome

State = Assignment.State
# No two of these look alike.
_CODE_LETTERS = "ACDEFGHJKMNPQRTUVWXY34679"
CODE_LENGTH = 8
# With many more skips, a worker could skip a small pool dry and collect the completion code.
VOTES_PER_SKIP, LEAST_SKIPS = 4, 3


@dataclass(frozen=True)
class Remarks:
    """What a voter may add to a vote."""

    comment: str = ""
    reasons: Sequence[str] = ()
    met: Mapping[str, Sequence[int]] = field(default_factory=dict)


@contextmanager
def _while_open(study: Study) -> Iterator[Study]:
    with transaction.atomic():
        if (study := lock_study(study)).closed_at:
            raise Conflict("This study has closed.")
        yield study


def enter(link: StudyLink, platform_id: str, name: str, cookie: str, address: str) -> Participant:
    """The participant that these stand for, new if need be."""
    spend_battle(address)
    with _while_open(link.study) as study:
        if known := queries.participant_for(link, platform_id, cookie):
            return known
        if link.kind == StudyLink.Kind.CROWD and not platform_id:
            raise UserError("This link needs your participant id from the crowd platform.")
        is_personal, arena = link.kind == StudyLink.Kind.PERSONAL, link.study.arena
        return study.participants.create(
            voter=arena.voters.create(address_digest=address_digest(arena, address)),
            personal_link=link if is_personal else None,
            platform_id="" if is_personal else platform_id,
            name=link.label if is_personal else tidy_name(storable(name)),
            cookie_digest=secret_digest(cookie),
            code="".join(secrets.choice(_CODE_LETTERS) for _ in range(CODE_LENGTH)),
        )


def next_assignment(participant: Participant, knows: Knowledge) -> Assignment | None:
    """The one they have in hand, else a new one; None if they are done."""
    with _while_open(participant.study) as study:
        _check_not_excluded(participant)
        release_abandoned(study)
        has_room = queries.count_in(participant, State.VOTED) < study.quota
        if found := queries.current_assignment(participant):
            item = found.item
            is_free = has_room and (item.is_gold or item.taken < study.overlap)
            if (found.state == State.HELD or is_free) and not _is_given_away(found, knows):
                move(found, State.HELD)
                return found
            move(found, State.RETURNED)
        found = deal(study, participant, knows) if has_room else None
        same = Participant.objects.filter(pk=participant.pk, finished_at__isnull=not found)
        same.update(finished_at=None if found else timezone.now())
        return found


def vote(
    assignment: Assignment, choice: Outcome, remarks: Remarks, knows: Knowledge, address: str
) -> None:
    """The same choice again is harmless."""
    if assignment.state != State.VOTED:
        spend_vote(assignment.participant.voter_id, address)
    with _while_open(assignment.participant.study) as study:
        assignment.refresh_from_db()
        if assignment.state == State.VOTED and assignment.outcome == choice:
            return
        _check_in_hand(assignment)
        _add_remarks(study, assignment, remarks)
        assignment.outcome, assignment.is_blind = choice, not _is_given_away(assignment, knows)
        _settle(assignment, State.VOTED)


def skip(assignment: Assignment) -> None:
    """It goes back to the pool for others, and does not count towards the quota."""
    with _while_open(assignment.participant.study) as study:
        assignment.refresh_from_db()
        if assignment.state == State.SKIPPED:
            return
        _check_in_hand(assignment)
        most = max(study.quota // VOTES_PER_SKIP, LEAST_SKIPS)
        if queries.count_in(assignment.participant, State.SKIPPED) >= most:
            raise Forbidden(f"You have used all {most} skips. Vote on this pair to go on.")
        _settle(assignment, State.SKIPPED)


def take_back(assignment: Assignment, address: str) -> None:
    """The same pair comes up again as it was, in place of the one on screen."""
    participant = assignment.participant
    spend_battle(address)
    with _while_open(participant.study):
        assignment.refresh_from_db()
        if assignment.state == State.TAKEN_BACK:
            return
        _check_not_excluded(participant)
        if assignment != queries.last_vote(participant):
            raise Conflict("Only your last vote can be taken back.")
        if on_screen := queries.current_assignment(participant):
            move(on_screen, State.RETURNED)
        move(assignment, State.TAKEN_BACK)
        again = assign(participant, assignment.item, assignment.side)
        again.comment, again.reasons = assignment.comment, assignment.reasons
        again.met = assignment.met
        again.save()
        Participant.objects.filter(pk=participant.pk).update(finished_at=None)
        # The time already spent on it counts, or a quick correction would look like careless work.
        spent = timedelta(seconds=assignment.battle.seconds_on_screen or 0)
        Battle.objects.filter(pk=again.battle_id).update(created_at=timezone.now() - spent)


def _check_not_excluded(participant: Participant) -> None:
    if queries.is_excluded(participant):
        raise Forbidden("The study's owners have ended your part in it.")


def _check_in_hand(assignment: Assignment) -> None:
    _check_not_excluded(assignment.participant)
    if assignment.state == State.VOTED:
        raise Conflict("This pair already has your vote. Take that back to change it.")
    if assignment.state not in (State.HELD, State.LAPSED):
        raise Conflict("This pair is no longer yours to judge.")


def _is_given_away(assignment: Assignment, knows: Knowledge) -> bool:
    item = assignment.item
    return any(knows(item.prompt_id, answer.wording) for answer in (item.first, item.second))


def _add_remarks(study: Study, assignment: Assignment, remarks: Remarks) -> None:
    if unknown := set(remarks.reasons) - set(study.reasons):
        raise BadFields(f"{quoted(min(unknown))} is not one of this study's reasons.")
    places = range(len(study.checklist))
    if any(place not in places for ticked in remarks.met.values() for place in ticked):
        raise BadFields(f"The checklist has {len(places)} points, counted from 0.")
    assignment.comment = storable(remarks.comment.strip())
    assignment.reasons = [one for one in study.reasons if one in remarks.reasons]
    assignment.met = {side: sorted(set(ticked)) for side, ticked in remarks.met.items() if ticked}


def _settle(assignment: Assignment, state: Assignment.State) -> None:
    """Nothing is fetched ahead in a study, so the server's own clock gives the time taken."""
    battle, now = assignment.battle, timezone.now()
    Battle.objects.filter(pk=battle.pk).update(
        state=Battle.State(state),
        closed_at=now,
        seconds_on_screen=(now - battle.created_at).total_seconds(),
    )
    move(assignment, state)
