import os
import subprocess
import sys

import pytest

from benchmarks.site import ROOT
from benchmarks.voters import battle_and_vote, crowd
from tests.end_to_end import services

# Those that turn on locks, constraints or SQL of their own. The rest would not fit into CI's time.
ON_BOTH = (
    *(f"actions/test_{name}" for name in ("boards", "held_votes", "hosts", "jobs", "loads")),
    *(f"actions/test_{name}" for name in ("undoing", "thinning")),
    *(f"api/test_{name}" for name in ("battles", "bad_input")),
    "test_schema",
)


@pytest.fixture
def database_url():
    with services.postgresql() as url:
        yield url


def test_the_tests_that_depend_on_the_database_pass_on_postgresql_too(database_url):
    folders = [f"tests/{name}.py" for name in ON_BOTH]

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
