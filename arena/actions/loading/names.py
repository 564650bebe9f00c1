"""Finding or adding the models and voters that a file names."""

from collections.abc import Iterable

from arena.actions.loading.report import Report
from arena.formats.records import VoteRecord
from arena.models import Arena, Contestant, Load, Vote, Voter
from arena.queries.exports import pseudonym


class Names:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        known = list(arena.contestants.values_list("pk", "name", "loaded_name"))
        self.models = {name: pk for pk, *names in known for name in names}
        self._merges = dict(arena.contestants.values_list("pk", "merged_into"))
        imported = arena.voters.exclude(imported_name="")
        self.voters = dict(imported.values_list("imported_name", "pk"))

    def are_those_of(self, record: VoteRecord, vote: Vote) -> bool:
        """Whether a row names a stored vote's models and voter, as loaded or as exported."""
        named = self.models.get(record.model_a, 0), self.models.get(record.model_b, 0)
        same_models = all(
            (self._merges.get(one) or one) == (self._merges.get(other) or other)
            for one, other in zip(named, (vote.contestant_a_id, vote.contestant_b_id), strict=True)
        )
        if not record.voter or vote.voter_id is None or record.voter == pseudonym(vote.voter_id):
            return same_models
        return same_models and self.voters.get(record.voter) == vote.voter_id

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
