"""Recognising a file from its content, and reading its records."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from arena.errors import BadFile, UserError
from arena.formats import left_right, mt_bench, plain
from arena.formats.columnar import read_columns
from arena.formats.delimited import read_delimited
from arena.formats.encoding import detect_encoding
from arena.formats.json_rows import looks_like_json, read_json
from arena.formats.records import FileKind, Record
from arena.formats.row import BadRow, Row, column_key
from ratings.numbering import Coded


@dataclass(frozen=True)
class Layout:
    kind: FileKind
    columns: tuple[str, ...]
    read: Callable[[Row], Sequence[Record]]
    # For votes: any part of a row in the plain columns, so that a file can be read by column.
    as_plain: Callable[[Row], Row] | None = None


# The first whose columns are all present is used.
LAYOUTS = (
    Layout(FileKind.VOTES, ("model_a", "model_b", "winner"), plain.read_vote, lambda row: row),
    Layout(FileKind.VOTES, ("left", "right", "winner"), left_right.read_vote, left_right.as_plain),
    Layout(FileKind.ANSWERS, ("question_id", "model_id", "choices"), mt_bench.read_answers),
    Layout(FileKind.ANSWERS, ("model", "answer"), plain.read_answer),
    Layout(FileKind.ANSWERS, ("model", "answer_turns"), plain.read_answer),
    Layout(FileKind.PROMPTS, ("question_id", "turns"), mt_bench.read_question),
    Layout(FileKind.PROMPTS, ("prompt",), plain.read_prompt),
    Layout(FileKind.PROMPTS, ("prompt_turns",), plain.read_prompt),
)
_KNOWN_COLUMNS = {
    column_key(name) for name in (*plain.FIELDS, *(c for one in LAYOUTS for c in one.columns))
}
# A file with one of these holds more than prompts; loading just its prompts would lose the rest.
_BEYOND_PROMPTS = (
    *("model", "model_a", "model_b", "winner", "left", "right", "score"),
    *("answer", "answer_turns", "answer_a", "answer_b", "response", "output", "completion"),
)
_ANSWER_COLUMNS = {"answer", "answerturns", "choices"}
# The columns that tell a vote's prompt and voter, and what other tools call them.
_CLUSTER_COLUMNS = {
    "prompt_id": (("prompt_id", "prompt", "prompt_turns"), re.compile("question|task|item|query")),
    "voter": (("voter", "worker"), re.compile("judge|user|annotator|rater|participant")),
}


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # the file's column for a field
    model: str = ""  # for answers that name none
    prompt_set: str = ""  # for prompts that name none


def parse_column_map(pairs: Iterable[str]) -> dict[str, str]:
    """Read FIELD=COLUMN pairs."""
    fields = {column_key(name): name for name in plain.FIELDS}
    columns = {}
    for pair in pairs:
        name, _, column = pair.partition("=")
        if column_key(name) not in fields or not column.strip():
            raise UserError(
                f"Cannot use the mapping {pair!r}. Write FIELD=COLUMN, where FIELD is one of: "
                f"{', '.join(plain.FIELDS)}."
            )
        columns[fields[column_key(name)]] = column
    return columns


class DataFile:
    """A file of prompts, answers or votes. Its records can be read any number of times."""

    def __init__(self, path: Path, options: ReadOptions | None = None, name: str = "") -> None:
        self.path, self.options, self.name = path, options or ReadOptions(), name or path.name
        with self.naming_errors():
            if path.exists() and not path.is_file():
                raise UserError("this is a folder or a stream. Name the files themselves.")
            self._encoding = detect_encoding(path)
            first = next(self._rows(), None)
            if first is None:
                raise UserError("there are no rows to read.")
            self.mapped_fields = {
                name for name, column in self.options.columns.items() if first.has(column)
            }
            self._first = self._with_options(first)
            self._layout = _recognise(self._first, first)
        self.kind, self.as_plain = self._layout.kind, self._layout.as_plain

    def advice(self) -> list[str]:
        """Columns that are not read, where that may lose answers or narrow the intervals."""
        first = self._first
        unread = [key for key in first.cells if key and key not in _KNOWN_COLUMNS]
        if self.kind == FileKind.PROMPTS and unread:
            return [
                f"Read as prompts only, without the columns {_listed(unread)}. "
                "Answers need a row each, with model and answer columns."
            ]
        if self.kind != FileKind.VOTES:
            return []
        return [
            f"No column names the {name}. If {key} does, give --map {name}={key}."
            for name, (columns, look_alike) in _CLUSTER_COLUMNS.items()
            if not any(map(first.has, columns))
            for key in list(filter(look_alike.search, first.cells))[:1]
        ]

    def records(self) -> Iterator[Record]:
        with self.naming_errors():
            for row in self._rows():
                yield from self._layout.read(self._with_options(row))

    def columns(self, fields: Iterable[str]) -> dict[str, Coded] | None:
        """Those of the fields that the file has, by key; None if only `records` can read it."""
        wanted = set(map(column_key, (*fields, *self.options.columns.values())))
        with self.naming_errors(), self._open() as (file, is_json):
            found = None if is_json else read_columns(file, self._known_columns, wanted)
        return found and self._mapped(Row(0, found))

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Put the file's name in front of whatever goes wrong inside."""
        try:
            yield
        except BadFile:
            raise
        except UserError as error:
            row = error.row if isinstance(error, BadRow) else None
            raise BadFile(self.name, str(error), row) from None
        except UnicodeError:
            raise BadFile(self.name, "this is not readable text. Save it as UTF-8.") from None
        except OSError as error:
            raise BadFile(self.name, f"cannot read {self.path}: {error.strerror}.") from None

    @property
    def _known_columns(self) -> set[str]:
        return {*_KNOWN_COLUMNS, *map(column_key, self.options.columns.values())}

    @contextmanager
    def _open(self) -> Iterator[tuple[TextIO, bool]]:
        with self.path.open(encoding=self._encoding, newline="") as file:
            is_json = looks_like_json(file.read(4096))
            file.seek(0)
            yield file, is_json

    def _rows(self) -> Iterator[Row]:
        with self._open() as (file, is_json):
            yield from read_json(file) if is_json else read_delimited(file, self._known_columns)

    def _mapped(self, row: Row) -> dict[str, Any]:
        taken = {column_key(column) for column in self.options.columns.values()}
        cells = {key: cell for key, cell in row.cells.items() if key not in taken}
        for name, column in self.options.columns.items():
            if row.has(column):
                cells[column_key(name)] = row.raw(column)
        return cells

    def _with_options(self, row: Row) -> Row:
        options = self.options
        if not (options.columns or options.model or options.prompt_set):
            return row
        cells = self._mapped(row)
        if options.prompt_set and not row.raw("prompt_set"):
            cells[column_key("prompt_set")] = options.prompt_set
        if options.model and not cells.get("model") and cells.keys() & _ANSWER_COLUMNS:
            cells["model"] = options.model
        return Row(row.number, cells)


def check_mapping_used(files: Sequence[DataFile], options: ReadOptions) -> None:
    """A mapping may suit only some of the files, but one that suits none is a slip."""
    for name, column in options.columns.items():
        if not any(name in file.mapped_fields for file in files):
            names = ", ".join(file.name for file in files)
            raise BadFile(names, f"there is no column {column!r} to use as {name}.")


def _listed(columns: list[str]) -> str:
    return ", ".join(key[:30] for key in columns[:15])


def _recognise(row: Row, as_written: Row) -> Layout:
    if {type(cell) for cell in as_written.cells.values()} == {dict}:
        raise UserError('this holds columns, not rows. In pandas, save it with orient="records".')
    for layout in LAYOUTS:
        loses_columns = layout.read is plain.read_prompt and any(map(row.has, _BEYOND_PROMPTS))
        if row.has(*layout.columns) and not loses_columns:
            return layout
    if row.has("answer"):
        raise UserError("the answers name no model. Add a model column, or give --model NAME.")
    found = _listed(list(as_written.cells))
    raise UserError(
        f"cannot tell what this holds from its columns ({found}). Votes need model_a, model_b "
        "and winner; answers need model, answer, and prompt or prompt_id; prompts need prompt_id "
        "and prompt. Rename the columns, or map them with --map FIELD=COLUMN."
    )
