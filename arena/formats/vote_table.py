"""A vote file as columns.

An orderly CSV file is read by column, with each distinct cell checked once. Any other file, and
any that holds a fault, is read row by row, which gives the same columns or names the row.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from arena.formats import plain
from arena.formats.reader import DataFile
from arena.formats.records import VoteRecord
from arena.formats.row import BadRow, Row, column_key, tidy_name
from arena.formats.vote_keys import VoteKeys
from arena.text.style import style_of_answer
from ratings.numbering import Coded, Places
from ratings.outcomes import parse_outcome


@dataclass(frozen=True)
class Facet:
    """One thing about a vote that some of its cells decide alone."""

    columns: Sequence[str]
    of_row: Callable[[Row], Hashable]
    of_record: Callable[[VoteRecord], Hashable]


FACETS = {
    "model_a": Facet(["model_a", "left"], lambda row: row.name("model_a"), lambda one: one.model_a),
    "model_b": Facet(
        ["model_b", "right"], lambda row: row.name("model_b"), lambda one: one.model_b
    ),
    "winner": Facet(
        ["winner"],
        lambda row: parse_outcome(tidy_name(row.text("winner"))),
        lambda one: one.outcome,
    ),
    "prompt": Facet(plain.PROMPT_COLUMNS, plain.prompt_fields, lambda one: one.prompt),
    "voter": Facet(["voter", "worker"], lambda row: row.identifier("voter"), lambda one: one.voter),
    "time": Facet(["time"], lambda row: row.time("time"), lambda one: one.time),
    "vote_id": Facet(["vote_id"], lambda row: row.identifier("vote_id"), lambda one: one.vote_id),
    "weighing": Facet(["weight", "share_a"], plain.weighing, lambda one: (one.weight, one.share_a)),
    "standing": Facet(
        ["source", "source_kind", "excluded", "blind"],
        plain.standing,
        lambda one: (one.source_kind, one.excluded, one.blind),
    ),
}


def read_table(file: DataFile, style: bool = False) -> dict[str, Coded]:
    """A column per facet. With `style` there are also style_a and style_b, None without answers."""
    with suppress(BadRow):
        if not style and (table := _by_column(file)) and _is_orderly(table):
            return table
    return _by_row(file, style)


def _by_row(file: DataFile, style: bool) -> dict[str, Coded]:
    readers = {name: facet.of_record for name, facet in FACETS.items()}
    if style:
        readers["style_a"] = lambda one: style_of_answer(one.answer_a) if one.answer_a else None
        readers["style_b"] = lambda one: style_of_answer(one.answer_b) if one.answer_b else None
    places = {name: Places() for name in readers}
    codes: dict[str, list[int]] = {name: [] for name in readers}
    keys = VoteKeys()
    with file.naming_errors():
        for vote in file.records():
            if isinstance(vote, VoteRecord) and (not vote.vote_id or keys.key(vote)):
                for name, read in readers.items():
                    codes[name].append(places[name][read(vote)])
    return {name: Coded(list(places[name]), np.array(codes[name], np.int32)) for name in readers}


def _by_column(file: DataFile) -> dict[str, Coded] | None:
    columns = file.columns(name for facet in FACETS.values() for name in facet.columns)
    if columns is None or (as_plain := file.as_plain) is None:
        return None

    def read(facet: Facet) -> Coded:
        keys = [key for key in map(column_key, facet.columns) if key in columns]
        together = Coded.together([columns[key] for key in keys], len(columns["winner"]))
        return together.map(
            lambda cells: facet.of_row(as_plain(Row(0, dict(zip(keys, cells, strict=True)))))
        )

    return {name: read(facet) for name, facet in FACETS.items()}


def _is_orderly(table: dict[str, Coded]) -> bool:
    """Whether no row needs a look at how its cells bear on each other, or on other rows."""
    models = Places()
    a, b = (
        models.of(table[side].values).take(table[side].codes) for side in ("model_a", "model_b")
    )
    ids = table["vote_id"]
    return (
        None not in table["winner"]
        and "" not in models
        and not any(map(parse_outcome, models))
        and not (a == b).any()
        and (ids.values == [""] or len(ids.values) == len(ids))
    )
