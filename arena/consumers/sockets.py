"""What every websocket shares."""

from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer

from arena.models import User
from arena.queries.arenas import Caller
from arena.views.callers import is_own_origin, subscriber_address

ACCESS_ENDED = 4403


class Listener(AsyncJsonWebsocketConsumer):
    async def receive(self, *_frames: Any, **_named: Any) -> None:
        """The page only listens."""

    @property
    def is_from_own_page(self) -> bool:
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        return is_own_origin(headers.get(b"origin"), headers.get(b"host", ""))

    @property
    def address(self) -> str:
        return subscriber_address((self.scope.get("client") or ["unknown"])[0])

    def caller(self) -> Caller:
        """Read afresh, as an account can be closed while a page is open."""
        user_id = getattr(self.scope.get("user"), "pk", None)
        return Caller(User.objects.filter(pk=user_id, is_active=True).first() if user_id else None)


class NoSuchSocket(AsyncJsonWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()
