"""The websocket that keeps an open leaderboard current."""

import asyncio
from typing import Any
from urllib.parse import parse_qsl

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer

from arena.actions.events import board_group
from arena.actions.variants import board_for
from arena.errors import UserError
from arena.formats.board_options import BoardOptions
from arena.models import Board, User
from arena.models.boards import READ_FOR
from arena.queries.arenas import Caller, arena_to_view
from arena.views.boards import board_update
from arena.views.callers import is_own_origin

ACCESS_ENDED = 4403


class LeaderboardConsumer(AsyncJsonWebsocketConsumer):
    _reading: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        own_origin = is_own_origin(headers.get(b"origin"), headers.get(b"host", ""))
        if not own_origin or (board := await database_sync_to_async(self._board)()) is None:
            await self.close()
            return
        self.groups = [board_group(board.pk)]
        await self.channel_layer.group_add(board_group(board.pk), self.channel_name)
        await self.accept()
        # The board may have changed since the page was rendered, or while it was offline.
        await self.board_changed({})
        if board.parent_id:
            self._reading = asyncio.create_task(self._keep_reading(board.pk))

    async def disconnect(self, code: int) -> None:
        if self._reading:
            self._reading.cancel()

    async def _keep_reading(self, board_id: int) -> None:
        """A variant that nobody asks for is no longer refitted, and in the end makes way."""
        while (board := await database_sync_to_async(self._board)()) and board.pk == board_id:
            await asyncio.sleep(READ_FOR.total_seconds() / 3)
        await self.close(ACCESS_ENDED)

    async def board_changed(self, _event: dict[str, Any]) -> None:
        if update := await database_sync_to_async(self._update)():
            await self.send_json(update)
        else:
            await self.close(ACCESS_ENDED)

    async def receive(self, *_frames: Any, **_named: Any) -> None:
        """The page only listens."""

    def _update(self) -> dict[str, Any] | None:
        return board_update(board) if (board := self._board()) else None

    def _board(self) -> Board | None:
        """Checked for every update, as an arena can turn private while a page is open."""
        user_id = getattr(self.scope.get("user"), "pk", None)
        user = User.objects.filter(pk=user_id, is_active=True).first() if user_id else None
        query = dict(parse_qsl(self.scope["query_string"].decode("latin-1")))
        address = (self.scope.get("client") or ["unknown"])[0]
        try:
            arena = arena_to_view(Caller(user), self.scope["url_route"]["kwargs"]["slug"])
            return board_for(arena, BoardOptions.parse(query), address)
        except UserError:
            return None


class NoSuchSocket(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()
