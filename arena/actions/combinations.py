"""Turning the combined board on, and keeping it up to date while someone reads it."""

from django.db import transaction
from django.utils import timezone

from arena.actions.arenas import contents_changed, lock_arena
from arena.actions.events import enqueue
from arena.actions.turns import HOPELESS, after_rest, take_turn
from arena.models import Arena, Combination, Source
from arena.queries.combinations import checked_source, combination_of, combined_facts, failed_facts
from arena.queries.report_cards import joint_version


@transaction.atomic
def set_combination(
    arena: Arena, source: Source | None, serves_sample: bool = True, counts_imported: bool = False
) -> None:
    """With no source, it is turned off."""
    lock_arena(arena)
    Combination.objects.filter(arena=arena).delete()  # so that no fit under way can land in it
    if source:
        Combination.objects.create(
            arena=arena,
            source=checked_source(arena, source),
            serves_sample=serves_sample,
            counts_imported=counts_imported,
        )
    contents_changed(arena)


def combination_for(arena: Arena) -> tuple[Combination, bool]:
    """As it stands, and whether it is behind. If so, the next fit is asked for."""
    found = combination_of(arena)
    if is_stale := found.fitted != joint_version(found.source):
        enqueue("arena.combine", arena.pk)
    return found, is_stale


def combine_if_due(arena_id: int) -> None:
    for found in Combination.objects.filter(arena=arena_id).select_related("arena", "source"):
        start, version = timezone.now(), joint_version(found.source)
        same = Combination.objects.filter(pk=found.pk)
        if take_turn(same.exclude(fitted=version)):
            try:
                facts = combined_facts(found.arena, found.source, found.counts_imported)
            except HOPELESS as error:
                facts = failed_facts(str(error))
            same.update(facts=facts, fitted=version, due_at=after_rest(start))
