"""Wake-ups for workers and news for open pages. Both may be lost: the sweep sends them again."""

import asyncio
import logging
from functools import partial
from typing import Any

from asgiref.sync import async_to_sync
from celery import current_app
from channels.layers import get_channel_layer
from django.db import transaction

from arena.models.secrets import secret_digest

logger = logging.getLogger(__name__)
SEND_TIMEOUT_SECONDS = 5
_server_loop: asyncio.AbstractEventLoop | None = None


def enqueue(task: str, *arguments: int) -> None:
    transaction.on_commit(partial(_send_task, task, arguments))


def _send_task(task: str, arguments: tuple[int, ...]) -> None:
    try:
        current_app.send_task(task, arguments, ignore_result=True)
    except Exception as error:  # each broker has errors of its own, and none may fail a vote
        logger.warning("Could not enqueue %s, so the sweep will: %s", task, error)


def use_server_loop(loop: asyncio.AbstractEventLoop | None) -> None:
    """The in-memory channel layer is safe only on the loop that runs the websockets."""
    global _server_loop
    _server_loop = loop


def server_loop() -> asyncio.AbstractEventLoop | None:
    return _server_loop


def conversation_group(token: str) -> str:
    return f"conversation-{secret_digest(token)}"


async def tell_conversation(token: str, message: dict[str, Any]) -> None:
    """If this is lost, the pages that follow the conversation read it from the database."""
    layer = get_channel_layer()
    assert layer is not None
    try:
        await layer.group_send(conversation_group(token), message)
    except Exception as error:  # each layer has errors of its own, and none may fail an answer
        logger.info("A conversation's news was not sent: %s", error)


def send_conversation_changed(token: str) -> None:
    def send() -> None:
        if _server_loop:
            news = tell_conversation(token, {"type": "conversation.changed"})
            asyncio.run_coroutine_threadsafe(news, _server_loop)

    transaction.on_commit(send, robust=True)


def board_group(board_id: int) -> str:
    return f"board-{board_id}"


def send_board_changed(board_id: int) -> None:
    layer = get_channel_layer()
    assert layer is not None
    group, message = board_group(board_id), {"type": "board.changed"}
    if _server_loop is None:
        async_to_sync(layer.group_send)(group, message)
    else:
        sending = asyncio.run_coroutine_threadsafe(layer.group_send(group, message), _server_loop)
        sending.result(SEND_TIMEOUT_SECONDS)
