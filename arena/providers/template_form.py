"""Messages as chat templates take them, in transformers and in Ollama's own API."""

import json
from collections.abc import Sequence
from typing import Any

from arena.messages.openai_form import openai_messages
from arena.messages.parts import MediaPart, Message, parts_of
from arena.providers.pictures import picture_of


def template_messages(chat: Sequence[Message]) -> list[dict[str, Any]]:
    """Return a sendable chat in OpenAI's form, with texts as content and objects as arguments."""
    written = openai_messages(chat)
    for message, fields in zip(chat, written, strict=True):
        fields["content"] = fields["content"] or ""
        if pictures := parts_of([message], MediaPart):
            fields["content"] = message.text
            fields["images"] = [picture_of(part).base64 for part in pictures]
        for call in fields.get("tool_calls", ()):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return written
