"""Finding or adding the models and voters that a file names."""

from collections.abc import Iterable

from arena.actions.loading.report import Report
from arena.models import Arena, Contestant, Load, Voter


class Names:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        known = list(arena.contestants.values_list("pk", "name", "loaded_name"))
        self.models = {name: pk for pk, *names in known for name in names}
        imported = arena.voters.exclude(imported_name="")
        self.voters = dict(imported.values_list("imported_name", "pk"))

    def add_models(self, load: Load, report: Report, names: Iterable[str]) -> None:
        new = Contestant.objects.bulk_create(
            Contestant(arena=self._arena, load=load, name=name, loaded_name=name)
            for name in dict.fromkeys(names)
            if name not in self.models
        )
        self.models.update((contestant.name, contestant.pk) for contestant in new)
        report.new_models += len(new)

    def add_voters(self, load: Load, names: Iterable[str]) -> None:
        new = Voter.objects.bulk_create(
            Voter(arena=self._arena, load=load, imported_name=name)
            for name in dict.fromkeys(names)
            if name and name not in self.voters
        )
        self.voters.update((voter.imported_name, voter.pk) for voter in new)
