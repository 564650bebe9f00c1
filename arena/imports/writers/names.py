"""Finding or adding the models that a file names."""

from collections.abc import Iterable

from arena.arenas.models.arenas import Arena
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.loads import Load
from arena.imports.report import ImportReport


class Names:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        known = list(arena.contestants.values_list("pk", "name", "loaded_name"))
        self.models = {name: pk for pk, *names in known for name in names}

    def add_models(self, load: Load, report: ImportReport, names: Iterable[str]) -> None:
        new = Contestant.objects.bulk_create(
            Contestant(arena=self._arena, load=load, name=name, loaded_name=name)
            for name in dict.fromkeys(names)
            if name not in self.models
        )
        self.models.update((contestant.name, contestant.pk) for contestant in new)
        report.new_models += len(new)
