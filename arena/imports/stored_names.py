"""The names that an arena has, whose spellings a load keeps to."""

from collections.abc import Iterable

from arena.arenas.models.arenas import Arena
from arena.util.names import name_key


def stored_names(arena: Arena, sort: str) -> Iterable[str]:
    """Return the arena's names of one of the sorts in `formats.spellings`."""
    if sort == "model":
        return _model_names(arena)
    if sort == "source":
        return [source.name_without_aspect for source in arena.sources.all()]
    if sort == "voter":
        return arena.voters.exclude(imported_name="").values_list("imported_name", flat=True)
    field = {"category": "category", "prompt set": "prompt_set"}[sort]
    return arena.prompts.values_list(field, flat=True).distinct()


def _model_names(arena: Arena) -> list[str]:
    names = []
    for name, loaded_name in arena.contestants.values_list("name", "loaded_name"):
        # A model that was renamed only in case must not pass for two.
        names += [name] if name_key(name) == name_key(loaded_name) else [name, loaded_name]
    return names
