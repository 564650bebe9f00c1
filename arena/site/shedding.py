"""Past capacity, requests are turned away at once, before they cost a thread or a query."""

import asyncio
import json
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any

from arena.views.metrics import SHED, WAITING

logger = logging.getLogger(__name__)
Application = Callable[[Any, Any, Any], Awaitable[None]]
MONITORS = ("/healthz", "/metrics")
MONITORS_WAITING = 100
# For a line that has stalled. One that moves is bounded by its length, even on a slow machine.
WAIT_SECONDS = 120
RETRY_SECONDS = (2, 6)  # spread out, so that those turned away do not all return together
LOG_SECONDS = 10
BUSY = "The site is too busy just now. Try again in a few seconds."


def unavailable(message: str, path: str, accept: str) -> tuple[dict[str, str], bytes]:
    """The headers and body of a 503 that needs no database: JSON for programs, else text."""
    headers = {"Retry-After": str(random.randint(*RETRY_SECONDS)), "Cache-Control": "no-store"}
    if path.startswith("/api/") or path in MONITORS or accept == "application/json":
        kind, body = "application/json", json.dumps({"detail": message}).encode()
    else:
        kind, body = "text/plain; charset=utf-8", message.encode()
    return headers | {"Content-Type": kind, "Content-Length": str(len(body))}, body


class Line:
    """Lets so many requests in at once, in order of arrival, and so many more wait."""

    def __init__(self, application: Application, places: int, most_waiting: int) -> None:
        self._application, self._places = application, asyncio.Semaphore(places)
        self._most_waiting, self._logged_at = most_waiting, -math.inf
        self.waiting = self.turned_away = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        scope["arrived"] = time.perf_counter()
        if not await self._enter():
            await self._turn_away(scope, send)
            return
        try:
            await self._application(scope, receive, send)
        finally:
            self._places.release()

    async def _enter(self) -> bool:
        if not self._places.locked():
            return await self._places.acquire()
        if self.waiting >= self._most_waiting:
            return False
        self.waiting += 1
        WAITING.inc()
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                return await self._places.acquire()
        except TimeoutError:
            return False
        finally:
            self.waiting -= 1
            WAITING.dec()

    async def _turn_away(self, scope: Any, send: Any) -> None:
        self.turned_away += 1
        SHED.inc()
        if time.monotonic() > self._logged_at + LOG_SECONDS:
            self._logged_at = time.monotonic()
            logger.warning("Too busy. Requests turned away so far: %d", self.turned_away)
        accept = dict(scope["headers"]).get(b"accept", b"").decode("latin-1")
        headers, body = unavailable(BUSY, scope["path"], accept)
        pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": 503, "headers": pairs})
        await send({"type": "http.response.body", "body": body})


class Shedder:
    """Monitors have a line of their own, so that they see a rush instead of being lost in it."""

    def __init__(self, application: Application, threads: int, most_waiting: int) -> None:
        # Twice the threads, so that none idles while the loop lets the next request in.
        self._visitors = Line(application, 2 * threads, most_waiting)
        self._monitors = Line(application, 2, MONITORS_WAITING)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await (self._monitors if scope["path"] in MONITORS else self._visitors)(
            scope, receive, send
        )
