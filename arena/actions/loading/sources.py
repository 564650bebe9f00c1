"""Which source a file's votes belong to."""

from itertools import count
from pathlib import PurePath

from arena.formats.records import MAX_NAME_LENGTH, SourceKind, VoteRecord, split_source
from arena.models import Load, Source


class SourceChooser:
    """A row's own source comes first, then the one asked for, then that of an earlier version
    of the file. Otherwise the file starts a source, as equal rows in unrelated files all count."""

    def __init__(self, load: Load, asked_for: str, earlier: Source | None) -> None:
        self._load = load
        self._known = {(one.kind, one.name): one for one in load.arena.sources.all()}
        if asked_for:
            kind, self._name = split_source(asked_for)
            self._kind = kind or SourceKind.PEOPLE
        elif earlier:
            self._kind, self._name = SourceKind(earlier.kind), earlier.name
        else:
            self._kind, self._name = SourceKind.PEOPLE, self._unused_name()
        self.used: dict[int, Source] = {}

    def source_of(self, vote: VoteRecord) -> Source:
        key = kind, name = vote.source_kind or self._kind, vote.source or self._name
        if key not in self._known:
            self._known[key] = Source.objects.create(
                arena=self._load.arena, load=self._load, kind=kind, name=name
            )
        source = self.used[self._known[key].pk] = self._known[key]
        if self._load.default_source is None and not vote.source:
            self._load.default_source = source
            self._load.save(update_fields=["default_source"])
        return source

    def _unused_name(self) -> str:
        stem = PurePath(self._load.file_name).stem[: MAX_NAME_LENGTH - 10]
        taken = {name for _, name in self._known}
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if name not in taken)
