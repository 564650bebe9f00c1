"""What stands in the way of undoing a load."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from arena.arenas.models.loads import Load, PromptClaim
from arena.arenas.models.prompts import Answer
from arena.arenas.models.scores import Score
from arena.imports.corrections import check_not_in_use, corrections_of
from arena.imports.models import Correction
from arena.imports.outdated_results import changed_in
from arena.jobs.models import Job
from arena.util.errors import Conflict, NotFound
from arena.util.names import quoted

FILES_LISTED = 10


def undoable_loads(load_job: Job, file: str) -> list[int]:
    """Return the ids of the load's files, or of the one with this name, or say why they stay."""
    standing = load_job.loads.filter(is_visible=True).order_by("pk")
    if not standing.exists():
        raise Conflict(f"Load {load_job.pk} was never completed, or has already been undone.")
    chosen = standing.filter(file_name=file[-255:]) if file else standing
    loads = list(chosen.values_list("pk", flat=True))
    if not loads:
        names = ", ".join(standing.values_list("file_name", flat=True)[:FILES_LISTED])
        raise NotFound(f"Load {load_job.pk} has no file {quoted(file)} to undo. It has {names}.")

    others = load_job.arena.loads.filter(is_visible=True).exclude(pk__in=loads).order_by("pk")
    for dependent, reason in _dependents(loads):
        other = others.filter(dependent).last()
        if other:
            cure = (
                "that file" if other.job_id == load_job.pk else f"its load, number {other.job_id},"
            )
            raise Conflict(f"{other.file_name} {reason}. Undo {cure} first.")
    used = Q(items__first__load__in=loads) | Q(items__second__load__in=loads)
    study = load_job.arena.studies.filter(used, closed_at=None).first()
    if study:
        raise Conflict(f"The study “{study}” uses its answers. Close or delete that first.")
    check_not_in_use(load_job.arena, loads)
    return loads


def _dependents(loads: list[int]) -> list[tuple[Q, str]]:
    """Return each way in which another load can depend on these, with the words for it."""
    own = corrections_of(loads)
    same_slot = {name: OuterRef(name) for name in ("prompt", "contestant", "sample")}
    is_later = Q(load__gt=min(loads))
    scores = Score.objects.filter(is_later, source__arena__loads=loads[0])
    scores = scores.filter(Exists(Answer.objects.filter(load__in=loads, **same_slot)))
    on_new_texts = Answer.objects.filter(is_later, prompt__in=changed_in(own, "messages"))
    same_number = own.filter(
        prompt=OuterRef("prompt"),
        answer__contestant=OuterRef("contestant"),
        sample=OuterRef("sample"),
    )
    in_their_place = Answer.objects.filter(Exists(same_number), prompt__in=own.values("prompt"))
    in_their_place = in_their_place.exclude(pk__in=own.exclude(successor=None).values("successor"))
    relying = Load.objects.filter(relies_on__in=loads)
    return [
        (Q(pk__in=_later_corrections(loads).values("load")), "corrects some of its rows"),
        (Q(pk__in=relying), "has some of the same rows, and would lose them too"),
        (Q(pk__in=scores.values("load")), "has scores for its answers"),
        (Q(pk__in=on_new_texts.values("load")), "answers the prompts as it corrected them"),
        (Q(pk__in=in_their_place.values("load")), "has samples in place of those it withdrew"),
    ]


def _later_corrections(loads: list[int]) -> QuerySet[Correction]:
    """Return those of these loads' answers, or of the prompts that they gave or changed."""
    claims = PromptClaim.objects.filter(load__in=loads).exclude(filled=[])
    of_their_prompts = (
        Q(prompt__load__in=loads)
        | Q(prompt__in=claims.values("prompt"))
        | Q(prompt__in=corrections_of(loads).values("prompt"))
    )
    later = Correction.objects.filter(load__gt=min(loads))
    return later.filter(Q(answer__load__in=loads) | Q(of_their_prompts, answer=None))
