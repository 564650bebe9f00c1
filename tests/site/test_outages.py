import sqlite3
from contextlib import closing

import pytest
from django.db import OperationalError, connection
from django.test import Client

from arena.models import Vote
from arena.site.outages import OUTAGE
from tests.helpers import ApiVoter


def failing_with(statement):
    """A query wrapper that fails as SQLite does on this statement, with a full disk."""

    def fail(*_):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("PRAGMA max_page_count = 1")
            try:
                database.execute(statement)
            except sqlite3.OperationalError as error:
                raise OperationalError(*error.args) from error

    return connection.execute_wrapper(fail)


def test_a_full_database_gives_503_and_the_same_vote_can_be_sent_again(stocked):
    voter = ApiVoter(stocked)
    battle = voter.battle()

    with failing_with("CREATE TABLE more (one)"):
        refused, page = voter.vote(battle), voter.client.get("/")

    assert (refused.status_code, refused.json()["detail"]) == (503, OUTAGE)
    assert (page.status_code, page.text, "Retry-After" in page) == (503, OUTAGE, True)
    assert (voter.vote(battle).status_code, Vote.objects.count()) == (200, 1)


@pytest.mark.parametrize(("statement", "status"), [("CREATE TABLE t (c)", 503), ("SELECT c", 500)])
def test_outside_a_view_too_an_outage_is_told_from_a_bug(owner, statement, status):
    client = Client(raise_request_exception=False)
    client.force_login(owner)

    with failing_with(statement):  # a large request's sender is looked up before any view
        assert client.post("/", b"x" * 2_000_000, "text/plain").status_code == status
