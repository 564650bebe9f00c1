"""The gates to a study, and where a participant stands in it."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from arena.errors import NotFound
from arena.formats.names import quoted, tidy_name
from arena.models import Arena, Assignment, Exclusion, Participant, Study, StudyLink
from arena.models.secrets import secret_digest
from arena.text.printable import storable


def study_in(arena: Arena, pk: int) -> Study:
    if study := arena.studies.filter(pk=pk).first():
        return study
    raise NotFound("There is no such study in this arena.")


def study_named(arena: Arena, name: str) -> Study:
    if study := arena.studies.filter(name=tidy_name(storable(name))).first():
        return study
    known = ", ".join(map(str, arena.studies.order_by("-pk")[:20])) or "none"
    raise NotFound(f"This arena has no study {quoted(name)}. Its studies are: {known}.")


def link_by_secret(secret: str) -> StudyLink:
    """The one gate for participants. It opens that study, and nothing else of its arena."""
    links = StudyLink.objects.filter(revoked_at=None).select_related("study__arena")
    if link := links.filter(digest=secret_digest(secret)).first():
        return link
    raise NotFound("This link is not valid, or has been revoked. Ask whoever sent it for another.")


def participant_for(link: StudyLink, platform_id: str, cookie: str) -> Participant | None:
    participants = link.study.participants.order_by("-pk")
    if link.kind == StudyLink.Kind.PERSONAL:
        return participants.filter(personal_link=link).first()
    if platform_id:  # a worker who types it in may change its letter case
        return participants.filter(platform_id__iexact=platform_id).first()
    if link.kind == StudyLink.Kind.CROWD or not cookie:
        return None
    # People share browsers, so a cookie never stands in for a personal link or an id.
    unnamed = participants.filter(personal_link=None, platform_id="")
    return unnamed.filter(cookie_digest=secret_digest(cookie)).first()


def assignments_of(study: Study) -> QuerySet[Assignment]:
    return Assignment.objects.filter(participant__study=study)


def counted_participants(study: Study) -> QuerySet[Participant]:
    """Those who are not excluded."""
    excluded = Exclusion.objects.filter(lifted_by=None, voter=OuterRef("voter"))
    return study.participants.filter(~Exists(excluded))


def counted_assignments(study: Study) -> QuerySet[Assignment]:
    return Assignment.objects.filter(participant__in=counted_participants(study))


def assignment_by_token(study: Study, token: str) -> Assignment:
    found = assignments_of(study).filter(battle__token=token)
    if assignment := found.select_related("battle", "participant", "item").first():
        return assignment
    raise NotFound("There is no such pair in this study.")


def current_assignment(participant: Participant) -> Assignment | None:
    waiting = [Assignment.State.HELD, Assignment.State.LAPSED]
    return participant.assignments.filter(state__in=waiting).first()


def is_excluded(participant: Participant) -> bool:
    return Exclusion.objects.filter(voter=participant.voter_id, lifted_by=None).exists()


def has_begun(study: Study) -> bool:
    """From then on, what voters are asked cannot change."""
    return assignments_of(study).exclude(outcome="").exists()


def count_in(participant: Participant, state: Assignment.State) -> int:
    return participant.assignments.filter(state=state).count()


def last_vote(participant: Participant) -> Assignment | None:
    """The one that can be taken back. Taking it back does not lay open the one before."""
    last = participant.assignments.exclude(outcome="").order_by("pk").last()
    return last if last and last.state == Assignment.State.VOTED else None


@dataclass(frozen=True)
class Completion:
    code: str
    url: str


def completion_of(study: Study, participant: Participant) -> Completion | None:
    """For a participant with nothing more to do, if a platform is waiting to hear of it."""
    is_asked = participant.platform_id or study.completion_code or study.completion_url
    if is_asked and count_in(participant, Assignment.State.VOTED) and not is_excluded(participant):
        return Completion(study.completion_code or participant.code, study.completion_url)
    return None
