"""Votes that a later file has otherwise. They change as its load is shown, and back on an undo."""

from collections import defaultdict

from arena.arenas.models.loads import Load
from arena.arenas.models.votes import Vote
from arena.db.bulk import LOOKUP_SIZE, chunks
from arena.formats.same_vote.corrections import Corrections, VoteValues, judgements_of
from arena.imports.models import VoteCorrection


def save_corrections(load: Load, found: Corrections) -> None:
    votes = defaultdict[tuple[VoteValues, VoteValues], list[int]](list)
    changes = zip(judgements_of(found.before), judgements_of(found.after), strict=True)
    for change, pk in zip(changes, found.before["place"].tolist(), strict=True):
        votes[change].append(pk)
    rows = (
        VoteCorrection(load=load, votes=part, before=before._asdict(), after=after._asdict())
        for (before, after), ids in votes.items()
        for part in chunks(ids)
    )
    VoteCorrection.objects.bulk_create(rows, LOOKUP_SIZE)


def apply_vote_corrections(loads: list[int]) -> None:
    for correction in VoteCorrection.objects.filter(load__in=loads).order_by("pk").iterator():
        Vote.objects.filter(pk__in=correction.votes).update(**correction.after)


def undo_vote_corrections(loads: list[int]) -> int:
    """Return how many corrections there were."""
    count = 0
    for correction in VoteCorrection.objects.filter(load__in=loads).order_by("-pk").iterator():
        count += Vote.objects.filter(pk__in=correction.votes).update(**correction.before)
    return count
