"""The files of one load or rating, with folders, archives and workbooks opened."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from arena.formats.json_cells import spelt_out
from arena.formats.mapping import propose_mapping
from arena.formats.options import ReadOptions
from arena.formats.reader import DataFile, Unrecognised, check_mapping_used, known_columns
from arena.formats.reading import FileReading, Lenient, file_stem
from arena.formats.records import FileKind
from arena.formats.tables import FileTable, naming_errors, tables_at
from arena.text.printable import storable
from arena.util.errors import BadFile, UserError

GLIMPSE_ROWS, GLIMPSE_COLUMNS, GLIMPSE_CHARACTERS = 4, 40, 160
GLIMPSE_PATIENCE = 100
_DATA_NAME = re.compile(r"\.(?:csv|tsv|jsonl?|ndjson|parquet|eval|xlsx(?:/.*)?)(?:\.gz)?$", re.I)


@dataclass
class Collection:
    files: list[DataFile] = field(default_factory=list)  # in the order to load them
    passed_over: dict[str, str] = field(default_factory=dict)  # why, by name


def open_collection(paths: Iterable[tuple[Path, str]], options: ReadOptions) -> Collection:
    """A file that was named must be read. One inside another may be a read-me or a summary."""
    found = Collection()
    for path, name in paths:
        files, refusals = [], []
        for table in tables_at(path, name, options.encoding):
            try:
                files.append(DataFile(path, options, table=table))
            except BadFile as error:
                is_data = table.name == name or _DATA_NAME.search(table.name)
                if is_data and not isinstance(error.__cause__, Unrecognised):
                    raise
                refusals.append((not is_data, error))
                why = "Its columns are of no known layout." if is_data else "It is no table."
                found.passed_over[table.name] = why
        if not files:
            empty = [(True, BadFile(name, "there are no files in it."))]
            raise min(refusals or empty, key=lambda one: one[0])[1]
        found.files += files
    found.files.sort(key=lambda file: (list(FileKind).index(file.kind), file.needs_prompts))
    places = {(file.kind, file_stem(file.name), file.table.folder) for file in found.files}
    folders = Counter(place[:2] for place in places)
    for file in found.files:
        file.beside, file.has_namesake = found.files, folders[file.kind, file_stem(file.name)] > 1
    check_mapping_used(found.files, options)
    return found


def glimpses(paths: Iterable[tuple[Path, str]], options: ReadOptions) -> Iterator[dict[str, Any]]:
    """The first rows of each table that can be read, and a mapping for its columns."""
    for path, name in paths:
        with suppress(UserError):
            for table in tables_at(path, name, options.encoding):
                if table.name == name or _DATA_NAME.search(table.name):
                    yield from filter(None, [_glimpse(table, options)])


def _glimpse(table: FileTable, options: ReadOptions) -> dict[str, Any] | None:
    try:
        with naming_errors(table.name):
            reading = FileReading(
                options, Lenient(GLIMPSE_PATIENCE), known_columns=known_columns(options)
            )
            sample = list(islice(table.rows(reading), GLIMPSE_ROWS))
    except UserError:
        return None
    rows = [row.written for row in sample]
    names = dict.fromkeys(name for row in rows for name in row if name.strip())
    header = [name for name in names if name == storable(name)[:200]][:GLIMPSE_COLUMNS]
    return {
        "file": table.name,
        "columns": header,
        "rows": [[_shortened(row.get(name)) for name in header] for row in rows],
        "proposal": propose_mapping(header, sample),
    }


def _shortened(cell: object) -> str:
    text = spelt_out(cell)
    return storable(text[:GLIMPSE_CHARACTERS]) + "…" * (len(text) > GLIMPSE_CHARACTERS)
