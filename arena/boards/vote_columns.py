"""A board's votes as arrays, read a page at a time with no Python object for each."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import F, Q, QuerySet
from numpy.typing import NDArray

from arena.arenas.models.boards import Board
from arena.arenas.models.votes import Vote, by_people
from ratings.votes import OUTCOMES

PAGE = 100_000
# The bits of the column "marks". The lowest two are a place in OUTCOMES.
OUTCOME, EXCLUDED, NOT_BLIND, NO_TIME, WEIGHTED = 3, 4, 8, 16, 32
_IDS = ("id", "source_id", "contestant_a_id", "contestant_b_id")
# These are 0 where there is none.
_OPTIONAL_IDS = ("prompt_id", "voter_id", "answer_a_id", "answer_b_id", "ranking")
STORED = (
    *(*_IDS, *_OPTIONAL_IDS),
    *("outcome", "is_excluded", "is_blind", "weight", "share_a", "time", "received_at"),
)
_MARKS = " + ".join(
    [
        "CASE outcome "
        + " ".join(f"WHEN '{one.value}' THEN {place}" for place, one in enumerate(OUTCOMES))
        + " END",
        f"CASE WHEN is_excluded THEN {EXCLUDED} ELSE 0 END",
        f"CASE WHEN is_blind THEN 0 ELSE {NOT_BLIND} END",
        f'CASE WHEN "time" IS NULL THEN {NO_TIME} ELSE 0 END',
        f"CASE WHEN weight = 1 AND share_a IS NULL THEN 0 ELSE {WEIGHTED} END",
    ]
)
_CELLS = {
    **{name: name for name in _IDS},
    **{name: f"COALESCE({name}, 0)" for name in _OPTIONAL_IDS},
    "marks": _MARKS,
    "moment": 'COALESCE("time", received_at)',
}
_POSTGRESQL_EPOCH = np.datetime64("2000-01-01", "us").view(np.int64)
_NAMES = (*_CELLS, "weight", "share_a")
# An array for each of those names, in the smallest type that holds it. Never changed once made.
Columns = dict[str, NDArray[Any]]


def stored_votes(board: Board) -> QuerySet[Vote]:
    """All that a board may count, given its source or its aspect."""
    if board.source_id:
        return Vote.objects.visible().filter(source=board.source_id)
    sources = board.arena.sources.filter(by_people(board.options.aspect)).values_list(
        "pk", flat=True
    )
    if connection.vendor == "postgresql":
        # If it cannot tell how many votes these have, it scans the whole table for every page.
        return Vote.objects.visible().filter(source__in=list(sources))
    # The sum keeps SQLite off the index of sources, which is not in order of id.
    votes = Vote.objects.visible().alias(of=F("source_id") + 0)
    return votes.filter(arena=board.arena_id, of__in=sources)


def read_columns(votes: QuerySet[Vote], after: int = 0) -> Columns:
    """Those with an id above `after`, by time and then by arrival."""
    pages = list(read_pages(votes, after)) or [{name: np.empty(0, np.int8) for name in _NAMES}]
    # Each page's array is let go as soon as it is copied.
    return _sorted({name: np.concatenate([one.pop(name) for one in pages]) for name in _NAMES}, 0)


def blank_columns(size: int) -> Columns:
    """Return columns for votes that are not stored, to be filled in. They have no ids or time."""
    columns: Columns = {name: np.zeros(size, np.int8) for name in _NAMES}
    columns["marks"] += NO_TIME
    return columns | {"weight": np.ones(size), "share_a": np.full(size, np.nan)}


def joined(old: Columns, new: Columns) -> Columns:
    if not len(new["id"]):
        return old
    start = int(np.searchsorted(old["moment"], new["moment"][0]))
    return _sorted({name: np.concatenate([old[name], new[name]]) for name in _NAMES}, start)


def _sorted(columns: Columns, start: int) -> Columns:
    order = np.lexsort((columns["id"][start:], columns["moment"][start:]))
    if (order[1:] < order[:-1]).any():
        for column in columns.values():
            column[start:] = column[start:][order]
    return columns


def read_pages(
    votes: QuerySet[Vote], after: int = 0, names: Sequence[str] = tuple(_CELLS)
) -> Iterator[Columns]:
    """Fewer columns are quicker to read. `names` must include "id" and "marks"."""
    while page := _page(votes.filter(pk__gt=after), names):
        size, after = len(page["id"]), int(page["id"].max())
        yield page
        if size < PAGE:
            return


def _page(votes: QuerySet[Vote], names: Sequence[str]) -> Columns | None:
    """The database joins each column into one value, which numpy takes apart."""
    rows, parameters = votes.order_by("pk").values(*STORED)[:PAGE].query.sql_with_params()
    read = _read_bytes if connection.vendor == "postgresql" else _read_texts
    page = read(names, rows, parameters)
    return page | _fractions(votes, page) if page else None


def _read_texts(names: Sequence[str], rows: str, parameters: Sequence[Any]) -> Columns:
    lists = ", ".join(f"group_concat({_CELLS[name]})" for name in names)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {lists} FROM ({rows}) AS page", parameters)
        texts = cursor.fetchone()
    if texts[0] is None:
        return {}
    return {name: _from_text(name, text) for name, text in zip(names, texts, strict=True)}


def _from_text(name: str, text: str) -> NDArray[Any]:
    if name == "moment":
        return np.array(text.split(","), "datetime64[us]").view(np.int64)
    return _narrowed(np.fromstring(text, np.int64, sep=","))


def _read_bytes(names: Sequence[str], rows: str, parameters: Sequence[Any]) -> Columns:
    from psycopg import Cursor

    cells = [
        f"timestamptz_send({_CELLS[name]})" if name == "moment" else f"int8send({_CELLS[name]})"
        for name in names
    ]
    lists = ", ".join(f"string_agg({one}, NULL)" for one in cells)
    statement = connection.ops.compose_sql(f"SELECT {lists} FROM ({rows}) AS page", parameters)  # type: ignore[attr-defined]
    # Django's own cursors take only text.
    with connection.wrap_database_errors, Cursor(connection.connection) as cursor:
        [packed] = cursor.execute(statement.encode(), binary=True, prepare=False)
    if packed[0] is None:
        return {}
    return {name: _from_bytes(name, one) for name, one in zip(names, packed, strict=True)}


def _from_bytes(name: str, packed: bytes) -> NDArray[Any]:
    numbers = np.frombuffer(packed, ">i8")
    return numbers + _POSTGRESQL_EPOCH if name == "moment" else _narrowed(numbers)


def _narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    return numbers.astype(np.min_scalar_type(-int(numbers.max()) - 1))


def _fractions(votes: QuerySet[Vote], page: Columns) -> Columns:
    """Few votes have their own, and SQLite would round them on the way to text."""
    ids, is_weighted = page["id"], (page["marks"] & WEIGHTED).any()
    kind = np.float64 if is_weighted else np.float16
    weight, share = np.ones(len(ids), kind), np.full(len(ids), np.nan, kind)
    if is_weighted:
        own = votes.filter(~Q(weight=1) | Q(share_a__isnull=False), pk__lte=int(ids.max()))
        pks, weights, shares = zip(*own.values_list("pk", "weight", "share_a"), strict=True)
        _, places, found = np.intersect1d(ids, pks, assume_unique=True, return_indices=True)
        weight[places], share[places] = np.array([weights, shares], np.float64)[:, found]
    return {"weight": weight, "share_a": share}
