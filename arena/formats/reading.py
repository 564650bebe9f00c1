"""One pass over one file: what its rows know beyond their own cells."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from arena.formats.options import ReadOptions
from arena.formats.questions import FileQuestion

if TYPE_CHECKING:
    from arena.formats.row import BadRow, Row

_Found = TypeVar("_Found")
_ENDINGS = re.compile(r"(?:\.(?:csv|tsv|txt|jsonl?|ndjson|parquet|xlsx|eval|gz|zip))+$", re.I)


class RowListener:
    """Hears of the rows that give no record, or not all they hold. This one stops at a bad row."""

    def refuse(self, error: "BadRow") -> None:
        raise error

    def ask(self, question: FileQuestion) -> None:
        """Stop with the question. A dry run goes on instead, to ask all its questions at once."""
        raise question

    def skip(self, reason: str, row: int) -> None:
        """The row, or a part of it, is sound but holds nothing to load."""

    def discount(self, reason: str, row: int) -> None:
        """The row is loaded, but gives a vote or a score that does not count."""

    def note(self, remark: str, rows: int | str) -> None:
        """The row is loaded, with something that its user should know."""

    def advise(self, advice: str) -> None:
        """The same for the file as a whole."""

    def assume(self, field: str, value: str) -> None:
        """The rows leave this field to their file, so would need it in any other."""


class Lenient(RowListener):
    """For a look ahead, which leaves bad rows to the pass that counts."""

    def __init__(self, patience: float = math.inf) -> None:
        self.first: BadRow | None = None
        self._patience = patience

    def refuse(self, error: "BadRow") -> None:
        self.first, self._patience = self.first or error, self._patience - 1
        if self._patience < 0:
            raise self.first


def file_stem(name: str) -> str:
    """Without folders or endings. A model's name may hold dots, so only known endings go."""
    return _ENDINGS.sub("", name.rpartition("/")[2])


@dataclass(eq=False)
class FileReading:
    options: ReadOptions = field(default_factory=ReadOptions)
    listener: RowListener = field(default_factory=RowListener)
    name: str = ""
    folder: str = ""  # the name of the one that holds the file
    known_columns: Collection[str] = ()
    # The file's rows from the start, the first few of them, and those of the other files in the
    # load that have a given layout (or, failing that, of a file with a given name beside this).
    rows_again: Callable[[], Iterable["Row"]] = tuple
    sample: Collection["Row"] = ()
    companions: Callable[[str, str], list[Iterable["Row"]]] = lambda layout, name: []
    is_csv: bool = False
    has_namesake: bool = False  # another folder in the load has a file of the same name
    # These two are set by whatever reads the rows.
    document: dict[str, Any] = field(default_factory=dict)  # what a JSON file has around its rows
    progress: Callable[[], float] = float  # the share of the file that has been read
    counts: Counter[Hashable] = field(default_factory=Counter)
    _found: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        return file_stem(self.name)

    def once(self, find: Callable[..., _Found], *arguments: Hashable) -> _Found:
        """`find(reading, *arguments)`, worked out on first use."""
        if (key := (find, arguments)) not in self._found:
            self._found[key] = find(self, *arguments)
        found: _Found = self._found[key]
        return found

    def count(self, *what: Hashable) -> int:
        """How often this has now been met in the file."""
        self.counts[what] += 1
        return self.counts[what]
