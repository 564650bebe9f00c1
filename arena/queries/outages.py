"""A database that is down, locked or full is an outage, which passes, and not a bug."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

_SQLITE_CODES = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_FULL),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY),
)
# Connection, sign-in, deadlock, resources, lock, shutdown and input or output.
_POSTGRESQL_STATES = ("08", "28", "40", "53", "55P03", "57", "58")


def outage_cause(error: BaseException | None) -> str | None:
    """None for a fault of the code, such as a query that the database cannot run."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return error.strerror
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    if code := getattr(error.__cause__, "sqlite_errorcode", None):
        passes = code & 0xFF in _SQLITE_CODES
    else:  # a lost connection has no state
        state = getattr(error.__cause__, "sqlstate", None)
        passes = not isinstance(error.__cause__, sqlite3.Error) and (
            state is None or state.startswith(_POSTGRESQL_STATES)
        )
    return str(error).partition("\n")[0] or type(error).__name__ if passes else None
