"""A vote file as columns.

An orderly CSV file is read by column, with each distinct cell checked once. Any other file, and
any that holds a fault, is read row by row, which gives the same columns or names the row.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from arena.formats import plain
from arena.formats.distinct_votes import distinct_votes
from arena.formats.reader import DataFile
from arena.formats.reading import Lenient, RowListener
from arena.formats.records import AnswerRecord, FileKind, VoteRecord
from arena.formats.row import BadRow, Row
from arena.formats.winners import labelled_outcome
from arena.messages.answers import final_texts
from arena.messages.parts import Messages
from arena.text.style import style_of_texts
from arena.util.names import column_key, tidy_name
from ratings.numbering import Coded, Places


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
        lambda row: labelled_outcome(tidy_name(row.text("winner"))),
        lambda one: one.outcome,
    ),
    "prompt": Facet(plain.ITEM_COLUMNS, plain.prompt_fields, lambda one: one.prompt),
    "voter": Facet(["voter", "worker"], lambda row: row.identifier("voter"), lambda one: one.voter),
    "time": Facet(["time"], lambda row: row.time("time"), lambda one: one.time),
    "vote_id": Facet(["vote_id"], lambda row: row.identifier("vote_id"), lambda one: one.vote_id),
    "weighing": Facet(["weight", "share_a"], plain.weighing, lambda one: (one.weight, one.share_a)),
    "standing": Facet(
        plain.STANDING_COLUMNS,
        plain.standing,
        lambda one: (one.source_kind, one.excluded, one.blind),
    ),
    "source": Facet(
        plain.STANDING_COLUMNS, lambda row: plain.source_of(row)[1], lambda one: one.source
    ),
}


def read_table(
    file: DataFile, style: bool = False, listeners: Mapping[DataFile, RowListener] | None = None
) -> dict[str, Coded]:
    """A column per facet. With `style` there are also style_a and style_b, None without answers.

    The votes are those of `file` and of any other that has a listener.
    """
    with suppress(BadRow):
        is_alone = len(listeners or ()) <= 1 and not style and not file.options.winners
        if is_alone and (table := _by_column(file)) and _is_orderly(table):
            return table
    return _by_row(file, style, listeners)


def _by_row(
    file: DataFile, style: bool, listeners: Mapping[DataFile, RowListener] | None = None
) -> dict[str, Coded]:
    readers = {name: facet.of_record for name, facet in FACETS.items()}
    if style:
        styles = _Styles(file.beside)
        readers["style_a"] = lambda one: styles.of(one, one.model_a, one.answer_a)
        readers["style_b"] = lambda one: styles.of(one, one.model_b, one.answer_b)
    places = {name: Places() for name in readers}
    codes: dict[str, list[int]] = {name: [] for name in readers}
    for vote in distinct_votes(listeners or {file: RowListener()}):
        for name, read in readers.items():
            codes[name].append(places[name][read(vote)])
    return {name: Coded(list(places[name]), np.array(codes[name], np.int32)) for name in readers}


class _Styles:
    """A vote that came without its answers takes the model's answer to the prompt from the other
    files, if they have just one."""

    def __init__(self, files: Sequence[DataFile]) -> None:
        self._only: dict[tuple[str, str, str], tuple[int, ...] | None] = {}
        for file in files:
            for one in file.records(Lenient()) if file.kind == FileKind.ANSWERS else []:
                if isinstance(one, AnswerRecord) and one.prompt.prompt_id:
                    slot = one.prompt.prompt_set, one.prompt.prompt_id, one.model
                    self._only[slot] = None if slot in self._only else _style_of(one.messages)

    def of(self, vote: VoteRecord, model: str, answer: Messages) -> tuple[int, ...] | None:
        if answer or vote.prompt is None:
            return _style_of(answer) if answer else None
        return self._only.get((vote.prompt.prompt_set, vote.prompt.prompt_id, model))


def _style_of(answer: Messages) -> tuple[int, ...]:
    return style_of_texts(final_texts(answer))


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
        and not any(map(labelled_outcome, models))
        and not (a == b).any()
        and (ids.values == [""] or len(ids.values) == len(ids))
    )
