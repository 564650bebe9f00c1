"""The websocket that keeps an open leaderboard current."""

import asyncio
from typing import Any
from urllib.parse import parse_qsl

from channels.db import database_sync_to_async

from arena.actions.events import board_group
from arena.actions.variants import board_for
from arena.consumers.sockets import ACCESS_ENDED, Listener
from arena.errors import UserError
from arena.formats.board_options import BoardOptions
from arena.models import Board
from arena.models.boards import READ_FOR
from arena.queries.arenas import arena_to_view
from arena.views.boards import board_update


class LeaderboardConsumer(Listener):
    _reading: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        if not (board := self.is_from_own_page and await database_sync_to_async(self._board)()):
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

    def _update(self) -> dict[str, Any] | None:
        return board_update(board) if (board := self._board()) else None

    def _board(self) -> Board | None:
        """Checked for every update, as an arena can turn private while a page is open."""
        query = dict(parse_qsl(self.scope["query_string"].decode("latin-1")))
        try:
            arena = arena_to_view(self.caller(), self.scope["url_route"]["kwargs"]["slug"])
            return board_for(arena, BoardOptions.parse(query), self.address)
        except UserError:
            return None
