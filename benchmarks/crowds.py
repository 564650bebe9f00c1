"""Voters who never pause, each on one open connection. They cost little of the processor, which
they share with the site."""

import asyncio
import json
import random
import re
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

# Then a voter leaves, and a new one takes their place.
VOTES_EACH = 25
TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Routes:
    battle: str
    vote: str  # with {} for the token
    options: dict[str, bool] = field(default_factory=dict)


@dataclass
class Result:
    seconds: float = 0
    acknowledged: list[str] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)  # for each answer of 200

    @property
    def rate(self) -> float:
        return len(self.acknowledged) / self.seconds


class _Seat:
    def __init__(self, url: str, result: Result) -> None:
        self._address, self._result, self._cookie = urlsplit(url), result, ""

    async def vote_until(self, routes: Routes, end: float) -> None:
        self._reader, self._writer = await asyncio.open_connection(
            self._address.hostname, self._address.port
        )
        # So that the seats do not all change hands together.
        left = random.randint(1, VOTES_EACH)
        with closing(self._writer):
            while time.perf_counter() < end:
                if battle := await self._post(routes.battle, routes.options):
                    body = {"choice": random.choice(["a", "b", "tie"])}
                    if vote := await self._post(routes.vote.format(battle["token"]), body):
                        self._result.acknowledged.append(vote["vote_id"])
                if not (left := left - 1):
                    self._cookie, left = "", VOTES_EACH

    async def _post(self, path: str, body: object) -> Any:
        start, text = time.perf_counter(), json.dumps(body)
        self._writer.write(
            f"POST {path} HTTP/1.1\r\nHost: {self._address.netloc}\r\nCookie: {self._cookie}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
        )
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode().lower()
        length = re.search(r"content-length: (\d+)", head)
        content = await self._reader.readexactly(int(length[1]) if length else 0)
        self._result.statuses[status := int(head[9:12])] += 1
        if cookie := re.search(r"set-cookie: +([^;]+)", head):
            self._cookie = cookie[1]
        if pause := re.search(r"retry-after: (\d+)", head):
            # Less than the server lets a connection lie idle.
            await asyncio.sleep(min(int(pause[1]), 3))
        if status != 200:
            return None
        self._result.waits.append(time.perf_counter() - start)
        return json.loads(content)


def run_crowd(
    url: str, routes: Routes, voters: int, seconds: float, result: Result | None = None
) -> Result:
    """Adds to `result`, if one is given. A dropped connection is an error."""
    result = result or Result()

    async def run() -> None:
        start = time.perf_counter()
        async with asyncio.timeout(seconds + TIMEOUT_SECONDS):
            await asyncio.gather(
                *(_Seat(url, result).vote_until(routes, start + seconds) for _ in range(voters))
            )
        result.seconds += time.perf_counter() - start

    asyncio.run(run())
    return result
