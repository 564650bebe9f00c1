"""All of one process's sockets on one board, for which it is read and rendered once."""

import asyncio
import json
import logging
from contextlib import suppress
from typing import Any, Protocol

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer

from arena.actions.events import board_group
from arena.actions.variants import board_for
from arena.errors import UserError
from arena.models import Arena, Board, User
from arena.queries.arenas import Caller
from arena.views.boards import board_update

logger = logging.getLogger(__name__)
# Even with no news the board is read this often. That makes up for a Redis that is down or was
# emptied, ends a closed account's access, and keeps a variant refitted.
CHECK_SECONDS = 5


class Reader(Protocol):
    user_id: int | None

    def show(self, frame: str | None) -> None:
        """Must not wait. None means that access has ended."""


class Audience:
    def __init__(self, board: Board) -> None:
        self._board_id, self._slug, self._options = board.pk, board.arena.slug, board.options
        self._readers: set[Reader] = set()
        self._news = asyncio.Event()
        self._update: dict[str, Any] | None = None
        self._frame = ""
        self._task = asyncio.create_task(self._run())

    @classmethod
    def join(cls, board: Board, reader: Reader) -> "Audience":
        if (key := (board.pk, board.arena.slug)) not in _audiences:
            _audiences[key] = cls(board)
        audience = _audiences[key]
        audience._readers.add(reader)
        # The board may have changed since the page was rendered, or while it was offline.
        audience._news.set()
        return audience

    def leave(self, reader: Reader) -> None:
        self._readers.remove(reader)
        if not self._readers:
            del _audiences[self._board_id, self._slug]
            self._task.cancel()

    async def _run(self) -> None:
        layer = get_channel_layer()
        assert layer is not None
        group, channel = board_group(self._board_id), await layer.new_channel()
        try:
            await asyncio.gather(
                self._subscribe(layer, group, channel), self._listen(layer, channel), self._tell()
            )
        finally:
            with suppress(Exception):  # the membership lapses by itself
                await layer.group_discard(group, channel)

    async def _subscribe(self, layer: Any, group: str, channel: str) -> None:
        while True:
            with suppress(Exception):  # each layer has errors of its own
                async with asyncio.timeout(CHECK_SECONDS):
                    await layer.group_add(group, channel)
            self._news.set()
            await asyncio.sleep(CHECK_SECONDS)

    async def _listen(self, layer: Any, channel: str) -> None:
        while True:
            try:
                await layer.receive(channel)
            except Exception as error:
                logger.info("No news of boards can be received: %s", error)
                await asyncio.sleep(1)
            self._news.set()

    async def _tell(self) -> None:
        while await self._news.wait():
            self._news.clear()
            readers = list(self._readers)
            try:
                allowed = await database_sync_to_async(self._read)({one.user_id for one in readers})
            except Exception:
                logger.exception("An open leaderboard could not be read, and will be again")
                continue
            for reader in self._readers.intersection(readers):
                reader.show(self._frame if reader.user_id in allowed else None)

    def _read(self, users: set[int | None]) -> set[int | None]:
        """Renew the frame, and return those who may see it: an arena can turn private."""
        if (arena := Arena.objects.filter(slug=self._slug).first()) is None:
            return set()
        if not Caller().may_view(arena):
            accounts = User.objects.filter(pk__in=list(filter(None, users)), is_active=True)
            users = {one.pk for one in accounts if Caller(one).may_view(arena)}
        try:
            board = board_for(arena, self._options) if users else None
        except UserError:
            board = None
        if board is None or board.pk != self._board_id:
            return set()
        if (update := board_update(board)) != self._update:
            self._update, self._frame = update, json.dumps(update)
        return users


_audiences: dict[tuple[int, str], Audience] = {}
