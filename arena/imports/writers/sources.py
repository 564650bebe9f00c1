"""Which source a file's votes or scores belong to."""

from itertools import count

from arena.arenas.models.loads import Load
from arena.arenas.models.votes import Source
from arena.formats.explanations import Explained
from arena.formats.reading import file_stem
from arena.formats.records import (
    MAX_NAME_LENGTH,
    SCORES_SOURCE,
    FileKind,
    ScoreRecord,
    SourceKind,
    VoteRecord,
    name_with_aspect,
    split_source,
)
from arena.formats.same_vote.repeats import Repeats
from arena.util.errors import UserError
from arena.util.names import name_key, tidy_name

MOST_ASPECTS = 50


class SourceChooser:
    """A row's own source comes first, then the one asked for, then the one that has some of
    the file's votes already. Otherwise the file starts a source."""

    def __init__(
        self, load: Load, asked_for: str, repeats: Repeats | None, own_name: str = ""
    ) -> None:
        self._load, self._has_votes = load, load.kind == FileKind.VOTES
        self._known = {(one.kind, one.name): one for one in load.arena.sources.all()}
        kind, name = split_source(asked_for)
        if repeats:
            kind = kind or repeats.kind
        self._kind = kind or (SourceKind.PEOPLE if self._has_votes else SourceKind.GRADER)
        if name or not self._has_votes:
            self._name = name or SCORES_SOURCE
        elif repeats and repeats.home:
            self._name = repeats.home.name
        else:
            self._name = self._unused_name(own_name or file_stem(load.file_name))
        self.is_asked_for = bool(name)
        self.used: dict[int, Source] = {}
        self._chosen: dict[tuple[SourceKind | None, str, str], Source] = {}

    def source_of(self, vote: VoteRecord | ScoreRecord | Explained) -> Source:
        return self.source_for(vote.source_kind, vote.source, vote.aspect)

    def source_for(self, kind: SourceKind | None, name: str, aspect: str) -> Source:
        """Return the source for a row that says this much of its own."""
        if (given := (kind, name, aspect)) not in self._chosen:
            self._chosen[given] = self._choose(*given)
        return self._chosen[given]

    def _choose(self, own_kind: SourceKind | None, own_name: str, aspect: str) -> Source:
        key = kind, name = own_kind or self._kind, name_with_aspect(own_name or self._name, aspect)
        if key not in self._known:
            self._known[key] = Source.objects.create(
                arena=self._load.arena, load=self._load, kind=kind, name=name, aspect=aspect
            )
        source = self.used[self._known[key].pk] = self._known[key]
        if source.aspect != aspect:
            raise UserError(f"the source {source} holds another aspect. Name a different source.")
        if len({one.aspect for one in self.used.values()}) > MOST_ASPECTS:
            raise UserError(
                f"this has more than {MOST_ASPECTS} aspects, and each would get a leaderboard. "
                "If its aspect, dimension or criterion column means something else, leave it out."
            )
        if self._has_votes and self._load.default_source is None and not own_name:
            self._load.default_source = source
            self._load.save(update_fields=["default_source"])
        return source

    def _unused_name(self, stem: str) -> str:
        stem = tidy_name(stem)[: MAX_NAME_LENGTH - 10]
        taken = {name_key(source.name_without_aspect) for source in self._known.values()}
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if name_key(name) not in taken)
