"""What a provider's API gave back for one request."""

from dataclasses import dataclass
from typing import Any

from arena.formats.chats.messages import is_message, read_reply
from arena.formats.json_cells import dig
from arena.formats.row import Row
from arena.messages.parts import Messages

_LIMITS_REACHED = ("length", "max_tokens", "model_length", "model_context_window_exceeded")


@dataclass(frozen=True)
class ResponseChoice:
    messages: Messages
    is_cut_off: bool = False


def is_response(value: Any) -> bool:
    """Tell whether this is the body of a chat completion, or of the Responses API."""
    is_completion = isinstance(dig(value, "choices", 0, "message"), dict)
    has_items = is_message(dig(value, "output", -1))
    return is_completion or has_items or dig(value, "object") in ("response", "text_completion")


def read_choices(
    row: Row, body: dict[str, Any], field: str, item: Messages
) -> list[ResponseChoice]:
    """Read each choice of a completion, or the one output of the Responses API."""
    response = row.part(body, field)
    if not response.has("choices"):
        output = response.items("output")
        return [ResponseChoice(read_reply(row, output, field, item), is_cut_off(body))]
    choices = []
    for choice in response.items("choices") or [{}]:
        message = dig(choice, "message")
        given = message | {"role": "assistant"} if isinstance(message, dict) else message
        reply = read_reply(row, given or dig(choice, "text"), field, item)
        choices.append(ResponseChoice(reply, is_cut_off(choice)))
    return choices


def is_cut_off(given: Any) -> bool:
    """Tell whether a response, a choice or a message says that it reached the token limit."""
    reasons = (dig(given, key) for key in ("finish_reason", "finishReason", "stop_reason"))
    has_reached_limit = any(str(reason).casefold() in _LIMITS_REACHED for reason in reasons)
    return has_reached_limit or dig(given, "status") == "incomplete"
