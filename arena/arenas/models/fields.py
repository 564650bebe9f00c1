from typing import Any

from django.db import models

from arena.messages.parts import Message
from arena.messages.serialize import from_json, to_json


class MessagesField(models.JSONField):
    """A tuple of messages, stored as JSON."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        stored = super().from_db_value(value, expression, connection)
        return None if stored is None else from_json(stored)

    def get_prep_value(self, value: Any) -> Any:
        # A lookup may also give a text to search for.
        if isinstance(value, tuple | list) and all(isinstance(one, Message) for one in value):
            return to_json(value)
        return value
