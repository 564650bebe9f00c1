"""Sources whose judgements are made here."""

from django.db import transaction

from arena.actions.arenas import contents_changed
from arena.actions.boards import open_board
from arena.formats.records import MAX_NAME_LENGTH, SourceKind
from arena.formats.row import storable, tidy_name
from arena.models import Arena, Source


def new_source(arena: Arena, kind: SourceKind, wanted: str) -> Source:
    """Its name gets a number if it is taken. Call this under the arena's lock."""
    stem = tidy_name(storable(wanted))[: MAX_NAME_LENGTH - 10].strip()
    name, number = stem, 1
    while arena.sources.filter(name=name).exists():
        name = f"{stem}-{(number := number + 1)}"
    return arena.sources.create(kind=kind, name=name)


@transaction.atomic
def show_sources(arena: Arena, *sources: Source) -> None:
    """Bring their pages up to date. One that has judged nothing gets no board."""
    for source in Source.objects.filter(pk__in=[one.pk for one in sources]):
        if source.votes.exists() or source.scores.exclude(value=None).exists():
            open_board(source)
    if Arena.objects.filter(pk=arena.pk).exists():
        contents_changed(arena)
