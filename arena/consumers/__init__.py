"""Websockets. They only send: whatever changes something goes through the API."""

from arena.consumers.boards import LeaderboardConsumer
from arena.consumers.conversations import ConversationConsumer
from arena.consumers.sockets import ACCESS_ENDED, NoSuchSocket

__all__ = ["ACCESS_ENDED", "ConversationConsumer", "LeaderboardConsumer", "NoSuchSocket"]
