import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

from benchmarks.live_arena import wait_for_votes
from benchmarks.site import ROOT
from benchmarks.voters import battle_and_vote, crowd
from tests.end_to_end import services
from tests.helpers import board_votes, eventually


@pytest.fixture
def database_url():
    with services.postgresql() as url:
        yield url


def test_a_separate_worker_keeps_the_board_live_and_redis_can_come_and_go(site, database_url):
    port = services.free_port()
    site.settings = {"DATABASE_URL": database_url, "REDIS_URL": f"redis://127.0.0.1:{port}/0"}

    def vote_and_watch(server, expected):
        address = server.url.replace("http", "ws") + "/ws/a/demo/leaderboard/"
        with connect(address, proxy=None, max_queue=None) as socket:
            assert json.loads(socket.recv(timeout=30))["votes"] < expected
            assert crowd(server.url, "demo", 10, 2, battle_and_vote).errors == []
            wait_for_votes(socket, expected)

    with ExitStack() as processes:
        with services.redis(port):
            server = processes.enter_context(site.serve("--demo"))
            worker = processes.enter_context(site.start("worker"))
            vote_and_watch(server, 20)
        assert crowd(server.url, "demo", 5, 2, battle_and_vote).errors == []
        with services.redis(port):
            assert eventually(lambda: board_votes(server, "demo") == 30)
            vote_and_watch(server, 50)
            assert (worker.stop(), server.stop()) == (0, 0)

    assert not (site.home / "arena.sqlite3").exists()


def test_the_tests_that_write_pass_on_postgresql_too(database_url):
    folders = [f"tests/{name}" for name in ("actions", "api", "management", "views")]
    folders += ["tests/test_schema.py", "-m", "not one_database"]

    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *folders],
        cwd=ROOT,
        env=os.environ | {"DATABASE_URL": database_url},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stdout[-5000:]


def test_a_running_site_moves_to_postgresql_and_back_by_backup_and_restore(site, database_url):
    def contents():
        return [site.run("export", table, "--arena", "demo") for table in ("votes", "answers")]

    with site.serve("--demo") as server:
        assert crowd(server.url, "demo", 4, 2, battle_and_vote).errors == []
        site.run("backup", "first.zip")
    before = contents()

    site.settings = {"DATABASE_URL": database_url}
    assert "150 answers, 8 votes" in site.run("restore", "first.zip")
    assert contents() == before
    site.run("backup", "second.zip")
    site.settings = {"ARENA_HOME": str(site.folder / "other")}
    site.run("restore", "second.zip")
    assert contents() == before
