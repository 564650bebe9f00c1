"""Writing and deleting many rows, at the database's own speed."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model, QuerySet

from arena.formats.batches import batches

_Item = TypeVar("_Item")
# Within the number of parameters that any SQLite allows in one query.
LOOKUP_SIZE = 900
SQLITE_CACHE_KB = 64 * 1024


def chunks(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    return batches(items, LOOKUP_SIZE)


def insert_rows(
    table: type[Model],
    fields: Sequence[str],
    rows: Sequence[Sequence[Any]],
    database: BaseDatabaseWrapper | None = None,
) -> None:
    """All or none. The values must be as the database's driver takes them."""
    database = database or transaction.get_connection()
    quote, meta = database.ops.quote_name, table._meta
    columns = ", ".join(quote(getattr(meta.get_field(name), "column")) for name in fields)  # noqa: B009
    target = f"{quote(meta.db_table)} ({columns})"
    with transaction.atomic(database.alias), database.wrap_database_errors:
        if database.vendor == "postgresql":
            with (
                database.connection.cursor() as cursor,
                cursor.copy(f"COPY {target} FROM STDIN") as copy,
            ):
                for row in rows:
                    copy.write_row(row)
            return
        # Many rows to a statement: Python gives up the processor after each, with the lock held.
        most = min(database.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER), 32_000)
        marks = f"({', '.join('?' * len(fields))})"
        for part in batches(rows, most // len(fields)):
            statement = f"INSERT INTO {target} VALUES {', '.join([marks] * len(part))}"
            database.connection.execute(statement, list(chain.from_iterable(part)))


def delete_rows(rows: QuerySet[Any], size: int, after_each: Callable[[int], object]) -> None:
    """In many short transactions, between which voters get their turn."""
    table = rows.model._default_manager
    while count := table.filter(pk__in=rows.values("pk")[:size]).delete()[0]:
        after_each(count)


@contextmanager
def roomy_cache() -> Iterator[None]:
    """SQLite's own holds 2 MB, less than one batch changes in the indexes."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        [[before]] = cursor.execute("PRAGMA cache_size").fetchall()
        cursor.execute(f"PRAGMA cache_size = -{SQLITE_CACHE_KB}")
    try:
        yield
    finally:
        connection.connection.execute(f"PRAGMA cache_size = {int(before)}")
