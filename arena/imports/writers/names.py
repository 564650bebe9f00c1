"""Finding or adding the models that a file names."""

from collections.abc import Iterable
from typing import Any

from arena.arenas.models.arenas import Arena
from arena.arenas.models.contestants import Contestant
from arena.arenas.models.loads import Load
from arena.arenas.voters import pseudonym
from arena.formats.records import VoteRecord
from arena.imports.report import ImportReport


class Names:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        known = list(arena.contestants.values_list("pk", "name", "loaded_name"))
        self.models = {name: pk for pk, *names in known for name in names}
        self._merges = dict(arena.contestants.values_list("pk", "merged_into"))

    def are_those_of(self, record: VoteRecord, vote: Any, voter: int | None) -> bool:
        """Whether a row names a stored vote's models and voter, as loaded or as exported."""
        named = self.models.get(record.model_a, 0), self.models.get(record.model_b, 0)
        same_models = all(
            (self._merges.get(one) or one) == (self._merges.get(other) or other)
            for one, other in zip(named, (vote.contestant_a_id, vote.contestant_b_id), strict=True)
        )
        if not record.voter or vote.voter_id is None or record.voter == pseudonym(vote.voter_id):
            return same_models
        return same_models and voter == vote.voter_id

    def add_models(self, load: Load, report: ImportReport, names: Iterable[str]) -> None:
        new = Contestant.objects.bulk_create(
            Contestant(arena=self._arena, load=load, name=name, loaded_name=name)
            for name in dict.fromkeys(names)
            if name not in self.models
        )
        self.models.update((contestant.name, contestant.pk) for contestant in new)
        report.new_models += len(new)
