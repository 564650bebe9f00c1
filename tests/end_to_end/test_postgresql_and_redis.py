import pytest

from tests.support import services
from tests.support.voters import battle_and_vote, crowd


@pytest.fixture
def database_url():
    with services.postgresql() as url:
        yield url


def test_a_running_site_moves_to_postgresql_and_back_by_backup_and_restore(site, database_url):
    def contents():
        return [site.run("export", table, "--arena", "demo") for table in ("votes", "answers")]

    with site.serve("--demo") as server:
        assert crowd(server.url, "demo", 4, 2, battle_and_vote).errors == []
        site.run("backup", "first.zip")
    before = contents()

    site.settings = {"DATABASE_URL": database_url}
    assert "166 answers, 8 votes" in site.run("restore", "first.zip")
    assert contents() == before
    site.run("backup", "second.zip")
    site.settings = {"ARENA_HOME": str(site.folder / "other")}
    site.run("restore", "second.zip")
    assert contents() == before
