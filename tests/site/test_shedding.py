import asyncio

import httpx

from arena.site import shedding


def run(visit, most_waiting):
    """`visit` gets a way to ask a site of one thread, and the event that its pages wait for."""

    async def main():
        free = asyncio.Event()

        async def site(scope, receive, send):
            if scope["path"] != "/healthz":
                await free.wait()
            await send({"type": "http.response.start", "status": 200, "headers": []})
            await send({"type": "http.response.body", "body": b""})

        transport = httpx.ASGITransport(shedding.Shedder(site, 1, most_waiting))
        async with httpx.AsyncClient(transport=transport, base_url="http://site") as client:
            await visit(lambda path: asyncio.create_task(client.get(path)), free)

    asyncio.run(asyncio.wait_for(main(), 30))


def test_past_the_line_requests_are_turned_away_at_once_and_the_site_recovers():
    async def visit(ask, free):
        admitted = [ask("/") for _ in range(2 + 3)]
        page, call, health = await asyncio.gather(ask("/"), ask("/api/v1/x"), ask("/healthz"))

        assert (page.status_code, call.status_code, health.status_code) == (503, 503, 200)
        assert page.text == call.json()["detail"] == shedding.BUSY
        assert 0 < int(call.headers["Retry-After"]) < 10
        assert not any(one.done() for one in admitted)
        free.set()
        assert [(await one).status_code for one in admitted] == [200] * 5
        assert (await ask("/")).status_code == 200

    run(visit, most_waiting=3)


def test_nobody_waits_for_ever_and_those_who_left_hold_no_place(monkeypatch):
    monkeypatch.setattr(shedding, "WAIT_SECONDS", 0.01)

    async def visit(ask, free):
        stuck = [ask("/"), ask("/")]
        assert (await ask("/")).status_code == 503
        for one in stuck:
            one.cancel()
        await asyncio.wait(stuck)
        free.set()
        assert (await ask("/")).status_code == 200

    run(visit, most_waiting=1)
