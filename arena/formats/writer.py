"""Rows in the plain columns, as a file that loads again unchanged."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from arena.formats.delimited import write_delimited
from arena.formats.json_rows import write_json_lines

EXPORT_FORMATS = ("csv", "jsonl")


def write_rows(
    file: TextIO, format: str, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    if format == "jsonl":
        write_json_lines(file, ({column: row.get(column) for column in columns} for row in rows))
    else:
        write_delimited(file, columns, ([_cell(row.get(one)) for one in columns] for row in rows))


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | bool) else value
