"""A database that is down, locked or full is an outage, which passes, and not a bug."""

import errno
import logging
import sqlite3
import sys
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from arena.site.shedding import unavailable

logger = logging.getLogger(__name__)
OUTAGE = "The site cannot use its database just now. Try again in a few seconds."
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


def outage_response(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """Django drops a broken connection when the request ends, so the next one makes another."""
    if not (cause := outage_cause(error)):
        return None
    logger.warning("A request met an outage: %s", cause)
    headers, body = unavailable(OUTAGE, request.path, request.headers.get("Accept", ""))
    return HttpResponse(body, status=503, headers=headers)


def server_error(request: HttpRequest) -> HttpResponse:
    """For what fails outside a view, as when a session is saved or a refusal is rendered."""
    return outage_response(request, sys.exception()) or defaults.server_error(request)


def limit_lock_waits(connection: Any, **_: object) -> None:
    """As on SQLite. Otherwise one forgotten transaction would hold every thread for good."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET lock_timeout = '{settings.LOCK_SECONDS}s'")
