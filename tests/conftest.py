import os

import pytest
from django.core.cache import cache
from django.test import Client
from hypothesis import settings

from arena.actions.arenas import create_arena
from arena.models import Membership, Role, User
from benchmarks.site import SHARED_DATA, Installation
from tests.helpers import PASSWORD, answers_for, load_rows

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _fresh_rate_limits():
    cache.clear()


@pytest.fixture(scope="session")
def data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the published data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def site(tmp_path):
    return Installation(tmp_path)


@pytest.fixture
def arena(db):
    return create_arena("test", "Test arena", is_public=True)


@pytest.fixture
def stocked(arena):
    """Two models that have each answered three prompts."""
    load_rows(arena, answers_for(["orca-7b", "wren-2"], 3))
    return arena


@pytest.fixture
def owner(arena):
    user = User.objects.create_user("olive", password=PASSWORD)
    Membership.objects.create(arena=arena, user=user, role=Role.OWNER)
    return user


@pytest.fixture
def owner_client(owner):
    client = Client()
    client.force_login(owner)
    return client
