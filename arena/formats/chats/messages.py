"""A list of messages, in the form of OpenAI, Anthropic, Gemini, ShareGPT, Inspect AI,
OpenTelemetry or Pairena. The same conversation gives equal messages in each of them."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from arena.formats.chats import sharegpt
from arena.formats.chats.citations import read_citations, relinked
from arena.formats.chats.content import Piece, read_call, read_content, read_result, reasoning
from arena.formats.chats.json_values import first_given, first_text, inside, objects, parsed
from arena.formats.chats.media import read_media
from arena.formats.chats.responses import read_item
from arena.formats.chats.state import ChatState
from arena.formats.chats.stored import PARTS_OF_ROLE, read_stored
from arena.formats.json_cells import dig
from arena.formats.row import BadRow, Row
from arena.messages.answers import is_from_model
from arena.messages.chats import normalised
from arena.messages.parts import DocumentPart, Message, MessageRole, Messages, TextPart, parts_of
from arena.text.printable import storable
from arena.util.names import quoted

_ROLE_KEYS = ("role", "from", "speaker")
_CONTENT_KEYS = ("content", "value", "text", "parts")
_BESIDE_KEYS = ("tool_calls", "function_call", "refusal", "audio", "images")
_CALLING_ROLES = ("function_call", "tool_call")
_ROLES: dict[str, MessageRole] = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "bot", "chatbot", "ai", "agent"), "assistant"),
    **dict.fromkeys(_CALLING_ROLES, "assistant"),
}
_OTHER_ITEMS = ("custom_tool_call", "mcp_list_tools", "mcp_approval_request")
_SYSTEM_PREFIXES = ("system", "developer")
_TOOL_PREFIXES = ("tool", "function", "observation", "ipython", "environment")


def read_messages(row: Row, value: Any, field: str) -> Messages:
    """Read a list of messages, or the JSON text of one. An empty cell holds no messages."""
    given = _listed(row, value, field)
    bare = _bare_texts(given)
    if bare is not None:
        return bare
    stored = read_stored(given)
    if stored is not None:
        return stored
    state = ChatState()
    messages = _normalised(row, given, field, state)
    return relinked(messages, state.documents, parts_of(messages, DocumentPart))


def read_reply(row: Row, value: Any, field: str, item: Messages = ()) -> Messages:
    """Read what a model did with an item: a text, blocks of content, a message or messages."""
    if isinstance(value, str):
        return (Message("assistant", row.as_text(value, field)),)
    given = value if isinstance(value, list) else [value]
    if not any(map(is_message, given)):
        given = [{"role": "assistant", "content": value}]
    stored = read_stored(given)
    if stored and is_from_model(stored[0]):
        return normalised(stored)
    state = ChatState()
    documents = parts_of(item, DocumentPart)
    for document in documents:
        # Of Anthropic's two kinds, only a search result has an address.
        state.add_document("search_result" if document.url else "document", document)
    reply = _normalised(row, given, field, state) or (Message("assistant", ""),)
    if not is_from_model(reply[0]):
        raise row.error(f"{field} must start with the assistant, not a {reply[0].role} message.")
    return relinked(reply, state.documents, documents + parts_of(reply, DocumentPart))


def read_if_chat(row: Row, text: str, field: str) -> Messages:
    """Read a prompt that another tool has kept as text. Return nothing unless it spells a chat."""
    given = parsed(row, text, field)
    if not isinstance(given, list) or not all(map(is_message, given)):
        return ()
    try:
        return read_messages(row, given, field)
    except BadRow:  # other JSON can have roles too
        return ()


def is_message(value: Any) -> bool:
    """Tell a message, or an item of the Responses API, from a block of content or other JSON."""
    if not isinstance(value, dict):
        return False
    keys = {key.casefold() for key in value}
    if not keys.isdisjoint(_ROLE_KEYS) and not keys.isdisjoint(_CONTENT_KEYS + _BESIDE_KEYS):
        return True
    kind = str(value.get("type"))
    is_step = kind.endswith(("_call", "_call_output")) and not kind.endswith("tool_call")
    return is_step or kind in _OTHER_ITEMS or _is_reasoning_item(value)


def _is_reasoning_item(value: dict[str, Any]) -> bool:
    return value.get("type") == "reasoning" and isinstance(value.get("summary"), list)


def _listed(row: Row, value: Any, field: str) -> list[Any]:
    given = parsed(row, value, field)
    if given is None or (isinstance(given, str) and not given.strip()):
        return []
    if not isinstance(given, list):
        raise _not_messages(row, field)
    return given


def _bare_texts(given: list[Any]) -> Messages | None:
    """Read quickly the usual chat, in which the user and the assistant take turns with texts."""
    messages: list[Message] = []
    for one in given:
        if not isinstance(one, dict) or len(one) != 2:
            return None
        role, text = one.get("role"), one.get("content")
        if role not in ("user", "assistant") or not isinstance(text, str):
            return None
        if messages and messages[-1].role == role:
            return None
        messages.append(Message(_ROLES[role], storable(str(text))))
    return tuple(messages)


def _not_messages(row: Row, field: str) -> BadRow:
    return row.error(f'{field} must be a list such as [{{"role": "user", "content": "…"}}].')


def _normalised(row: Row, given: list[Any], field: str, state: ChatState) -> Messages:
    if not all(isinstance(one, dict) for one in given):
        raise _not_messages(row, field)
    with inside(row, field):
        entries = [row.part(one, field) for one in given]
        roles = list(map(_role, entries))
        has_tags = any(
            sharegpt.shows_tags(role, first_given(entry, *_CONTENT_KEYS))
            for entry, role in zip(entries, roles, strict=True)
            if role in ("system", "tool")
        )
        messages: list[Message] = []
        for entry, role in zip(entries, roles, strict=True):
            if role is None:
                messages += read_item(entry, state)
            else:
                messages += _as_messages(entry, role, _pieces(entry, role, state, has_tags))
    return normalised(messages)


def _role_name(message: Row) -> str:
    return first_text(message, *_ROLE_KEYS).strip().casefold()


def _role(message: Row) -> MessageRole | None:
    """Return None for an item of the Responses API that is no message."""
    name, kind = _role_name(message), message.raw("type")
    if kind == "additional_tools" or (not name and kind not in (None, "message")):
        return None
    if name in _ROLES:
        return _ROLES[name]
    if name.startswith(_SYSTEM_PREFIXES):
        return "system"
    if name.startswith(_TOOL_PREFIXES):
        return "tool"
    raise message.error(
        f"a message has the role {quoted(name)}. Use user, assistant, system or tool."
    )


def _pieces(message: Row, role: MessageRole, state: ChatState, has_tags: bool) -> list[Piece]:
    content = first_given(message, *_CONTENT_KEYS)
    if content is None and not message.first_of(*_CONTENT_KEYS, *_BESIDE_KEYS):
        message.note("A message has no content, value, text or parts, and is read as empty")
    if role == "tool":
        return _results(message, content, state)
    if message.raw("name") and _role_name(message) not in _CALLING_ROLES:
        message.note("A message has a speaker's name, which is not kept")
    if role != "assistant":
        state.end_step()
        return [*read_content(message, content, state), *_pictures(message)]
    if _role_name(message) in _CALLING_ROLES:
        return sharegpt.read_written_calls(message, content, state)
    pieces = reasoning(first_text(message, "reasoning_content", "reasoning", "thinking"))
    if not isinstance(content, str):
        pieces += read_content(message, content, state)
    elif has_tags:
        pieces += sharegpt.read_tagged_calls(message, message.as_text(content, "content"), state)
    else:
        text = message.as_text(content, "content")
        pieces.append(TextPart(text, read_citations(message, text, state)))
    return pieces + _pictures(message) + _beside_content(message, state)


def _beside_content(message: Row, state: ChatState) -> list[Piece]:
    """Return what OpenAI's assistant messages have in fields of their own."""
    pieces: list[Piece] = []
    if isinstance(message.raw("refusal"), str):
        pieces.append(TextPart(message.text("refusal")))
    if message.raw("audio"):
        audio = message.part(message.raw("audio"), "audio")
        pieces += [TextPart(audio.text("transcript")), read_media(audio, "audio")]
    calls = objects(message, "tool_calls")
    if message.raw("function_call") and not calls:
        calls = [message.part(message.raw("function_call"), "function_call")]
    return pieces + [read_call(call, state) for call in calls]


def _pictures(message: Row) -> list[Piece]:
    """Ollama lists a message's pictures beside its text, and OpenRouter lists them as blocks."""
    blocks = (one if isinstance(one, dict) else {"source": one} for one in message.items("images"))
    return [read_media(message.part(block, "images"), "image") for block in blocks]


def _results(message: Row, content: Any, state: ChatState) -> list[Piece]:
    if sharegpt.shows_tags("tool", content):
        return sharegpt.read_tagged_results(message, message.as_text(content, "content"), state)
    kind = dig(content, 0, "type")
    has_own_blocks = kind in ("tool_result", "tool_call_response", "server_tool_call_response")
    if (
        has_own_blocks
        or dig(content, 0, "function_response")
        or dig(content, 0, "functionResponse")
    ):
        return read_content(message, content, state)
    return [read_result(message, content, state, message.text("tool_call_id"))]


def _as_messages(message: Row, role: MessageRole, pieces: list[Piece]) -> Iterator[Message]:
    """Cut a message wherever it holds a result, which is a message of its own."""
    if not pieces:
        yield Message(role, "")
    for _, run in groupby(pieces, lambda piece: isinstance(piece, Message)):
        parts = []
        for piece in run:
            if isinstance(piece, Message):
                yield piece
            elif role != "tool" and isinstance(piece, PARTS_OF_ROLE[role]):
                parts.append(piece)
            else:
                raise message.error(f"a {role} message cannot hold this {piece.type} part.")
        if parts:
            yield Message(role, parts)
