"""Votes in `left`, `right`, `winner` and `worker` columns, as crowd platforms write them."""

import re

from arena.formats import plain
from arena.formats.records import VoteRecord
from arena.formats.row import Row
from arena.util.names import column_key

_NUMBER = re.compile(r"(\d+)(?:\.0)?")
PLAIN_NAMES = {"left": "model_a", "right": "model_b", "worker": "voter"}


def read_vote(row: Row) -> list[VoteRecord]:
    for side in ("left", "right"):
        row.required_name(side)
    return plain.read_vote(as_plain(row))


def as_plain(row: Row) -> Row:
    cells = dict(row.cells)
    for own, plain_name in PLAIN_NAMES.items():
        cells.setdefault(column_key(plain_name), cells.pop(own, None))
    # These files number their prompts in a column called "prompt".
    if not row.has("prompt_id") and (number := _NUMBER.fullmatch(row.text("prompt").strip())):
        cells |= {column_key("prompt_id"): number[1], "prompt": None}
    return row.with_cells(cells)
