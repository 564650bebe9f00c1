"""A bundle's votes.csv: every vote on the board or left out of it, in the order of online Elo."""

import csv
import io
from collections.abc import Iterable
from typing import NamedTuple

from arena.formats.delimited import unguarded, write_delimited, write_header
from arena.util.errors import BadFile

NAME = "votes.csv"


class VoteRow(NamedTuple):
    """As the file spells it. Up to `share_a` these are the plain columns, which `rate` reads."""

    model_a: str
    model_b: str
    winner: str
    prompt_set: str
    prompt_id: str
    category: str
    voter: str
    time: str
    source_kind: str
    excluded: str
    blind: str
    weight: str
    share_a: str
    left_out_as: str
    answer_pair: str  # the same for votes on the same two answers
    style_counts_a: str
    style_counts_b: str
    ranking_id: str = ""  # a plain column too, which earlier bundles lack

    @property
    def counts(self) -> bool:
        return self.excluded == "false" and self.blind == "true"


def write_ledger(entries: Iterable[VoteRow]) -> bytes:
    write_header(text := io.StringIO(newline=""), VoteRow._fields)
    write_delimited(text, (), entries)
    return text.getvalue().encode()


def read_ledger(data: bytes) -> list[VoteRow]:
    rows = csv.reader(io.StringIO(data.decode("utf-8-sig", "replace"), newline=""))
    header = tuple(next(rows, ()))
    if header not in (VoteRow._fields, VoteRow._fields[:-1]):
        raise BadFile(NAME, "its columns are not those that were published.")
    entries, cells = [], _Cells()
    for number, row in enumerate(rows, start=2):
        if len(row) == len(header):
            entries.append(VoteRow(*map(cells.__getitem__, row)))
        elif row:
            raise BadFile(NAME, f"this has {len(row)} cells, not {len(header)}.", number)
    return entries


class _Cells(dict[str, str]):
    """Holds each distinct text once, as most recur thousands of times."""

    def __missing__(self, cell: str) -> str:
        return self.setdefault(cell, unguarded(cell))
