import json
from contextlib import asynccontextmanager
from functools import wraps

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator

from arena.actions.arenas import update_arena
from arena.actions.boards import refit_if_stale
from arena.queries.boards import board_of
from arena.site.asgi import application
from tests.helpers import load_rows, record

pytestmark = pytest.mark.django_db(transaction=True)
PATH = "/ws/a/test/leaderboard/"


def in_a_loop(test):
    @wraps(test)
    def run(**fixtures):
        async_to_sync(test)(**fixtures)

    return run


@asynccontextmanager
async def opened(path=PATH, **headers):
    """Yields a function that waits for the server's next event."""
    listed = [
        (name.encode(), value.encode()) for name, value in {"host": "localhost", **headers}.items()
    ]
    scope = {"type": "websocket", "path": path, "query_string": b"", "headers": listed}
    socket = ApplicationCommunicator(application, scope)
    await socket.send_input({"type": "websocket.connect"})
    yield lambda: socket.receive_output(timeout=20)
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(timeout=20)


async def first_event(path=PATH, **headers):
    async with opened(path, **headers) as receive:
        return (await receive())["type"]


@sync_to_async
def change_and_refit(change, arena, *arguments, **options):
    change(arena, *arguments, **options)
    refit_if_stale(board_of(arena).pk)


@in_a_loop
async def test_an_open_leaderboard_gets_each_snapshot_until_the_arena_turns_private(arena):
    async with opened() as receive:
        await receive()
        assert json.loads((await receive())["text"])["votes"] == 0

        await change_and_refit(load_rows, arena, record("<b>P", "Q", 2, 1))
        update = json.loads((await receive())["text"])
        assert update["votes"] == 3
        assert "&lt;b&gt;P" in update["html"]

        await change_and_refit(update_arena, arena, is_public=False)
        assert (await receive())["code"] == 4403


@in_a_loop
async def test_a_private_board_opens_to_members_on_its_own_pages_only(arena, owner_client):
    await sync_to_async(update_arena)(arena, is_public=False)
    cookie = f"pairena_session={owner_client.cookies['pairena_session'].value}"

    assert await first_event(cookie=cookie, origin="http://localhost") == "websocket.accept"
    assert await first_event(cookie=cookie, origin="http://elsewhere.test") == "websocket.close"
    assert await first_event() == "websocket.close"
    assert await first_event("/ws/other/", cookie=cookie) == "websocket.close"
