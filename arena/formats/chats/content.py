"""The content of a message: a text, or blocks as any maker writes them."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from arena.formats.chats.citations import read_citations
from arena.formats.chats.json_values import first_given, first_text
from arena.formats.chats.media import MEDIA_BLOCKS, read_media
from arena.formats.chats.state import ChatState
from arena.formats.chats.tool_definitions import tool_definitions
from arena.formats.json_cells import dig
from arena.formats.row import Row
from arena.messages.chats import joined_text
from arena.messages.json_spelling import arguments_text, result_text, uniform_json
from arena.messages.parts import (
    DocumentPart,
    MediaPart,
    Message,
    MessagePart,
    ReasoningPart,
    TextPart,
    ToolCall,
)
from arena.util.names import quoted

# A result comes as a whole message, wherever its format puts it.
Piece = MessagePart | Message
# Gemini's parts have no type, but one of these keys.
_GEMINI_KEYS = (
    *("function_call", "function_response", "inline_data", "file_data"),
    *("executable_code", "code_execution_result"),
)
_ANSWER_KEYS = {"answer", "content"}  # of Arena-Hard's objects
_RESULT_BLOCKS = {*MEDIA_BLOCKS, "document", "search_result", "web_search_result"}
_BLOCK_KEYS = {
    *("source", "image", "image_url", "audio", "audio_url", "video", "document", "data", "uri"),
    *("file_id", "file_data", "file_url", "modality", "encrypted_content"),
}


def read_content(row: Row, content: Any, state: ChatState) -> list[Piece]:
    if not isinstance(content, list | dict):
        return [TextPart(row.as_text(content, "content"))]
    if isinstance(content, dict) and "type" not in content and content.keys() & _ANSWER_KEYS:
        answer = row.as_text(content.get("answer", content.get("content")), "content")
        return [*reasoning(row.as_text(content.get("thought"), "thought")), TextPart(answer)]
    if isinstance(content, dict) and "text" not in content and not has_blocks([content]):
        return [TextPart(row.as_content(content, "content"))]
    blocks = content if isinstance(content, list) else [content]
    pieces = [piece for block in blocks for piece in _read_block(row, block, state)]
    # Anthropic cuts a text wherever a cited claim starts or ends, even within a sentence.
    is_cut_up = any(dig(block, "citations", 0) for block in blocks)
    return list(_with_texts_joined(pieces, "" if is_cut_up else "\n"))


def has_blocks(value: Any) -> bool:
    """Tell a list of content from other JSON, which a model may be given or may write."""
    kinds = (str(dig(one, "type")) for one in value) if isinstance(value, list) else ()
    return any(kind in _BLOCK_READERS or kind in MEDIA_BLOCKS for kind in kinds)


def _with_texts_joined(pieces: list[Piece], separator: str) -> Iterator[Piece]:
    for _, step in groupby(pieces, lambda piece: isinstance(piece, Message)):
        reasoning_first = sorted(step, key=lambda piece: not isinstance(piece, ReasoningPart))
        for is_text, run in groupby(reasoning_first, lambda piece: isinstance(piece, TextPart)):
            if not is_text:
                yield from run
                continue
            texts = [text for text in run if isinstance(text, TextPart)]
            # An empty block keeps its line.
            spaced = [one for text in texts for one in (TextPart(separator), text)]
            yield joined_text(spaced[1:], "")


def _read_block(row: Row, given: Any, state: ChatState) -> list[Piece]:
    if not isinstance(given, dict):
        return [TextPart(row.as_text(given, "each part"))]
    block = row.part(given, "each part")
    kind = block.text("type") or next(filter(block.raw, _GEMINI_KEYS), "")
    if kind in MEDIA_BLOCKS:
        return [_counted(read_media(block, kind), "file", state)]
    if kind in _BLOCK_READERS:
        return _BLOCK_READERS[kind](block, state)
    if kind.endswith("_tool_result"):
        return _server_result(block, state)
    if block.raw("text") is not None:
        return _reasoning(block, state) if block.raw("thought") is True else _text(block, state)
    row.note(f"A part of type {quoted(kind)} is shown only as a placeholder")
    return [MediaPart("unknown", uniform_json(given))]


def _text(block: Row, state: ChatState) -> list[Piece]:
    text = first_text(block, "text", "content", "refusal")
    return [TextPart(text, read_citations(block, text, state))]


def reasoning(text: str) -> list[Piece]:
    return [ReasoningPart(text)] if text.strip() else []


def _reasoning(block: Row, state: ChatState) -> list[Piece]:
    """Redacted reasoning is encrypted, so there is nothing to keep."""
    if block.raw("redacted"):
        return []
    return reasoning(first_text(block, "thinking", "reasoning", "text", "content"))


def _document(block: Row, state: ChatState) -> list[Piece]:
    source = block.raw("source")
    content = block.raw("text")
    if dig(source, "type") in ("text", "content"):
        content = dig(source, "data") or dig(source, "content") or ""
    if content is None:
        return [_counted(read_media(block, "document"), "document", state)]
    text, media = _text_and_rest(block, content, state)
    # Anthropic's `context` is a remark on the document, which the model is given too.
    text = "\n\n".join(filter(None, (block.text("context"), text)))
    document = DocumentPart(text, block.text("title"), block.text("url"))
    return [_counted(document, "document", state), *media]


def _search_result(block: Row, state: ChatState) -> list[Piece]:
    text, media = _text_and_rest(block, block.raw("content"), state)
    document = DocumentPart(text, block.text("title"), first_text(block, "source", "url"))
    return [_counted(document, block.text("type"), state), *media]


def _counted(part: DocumentPart | MediaPart, kind: str, state: ChatState) -> MessagePart:
    state.add_document(kind, part if isinstance(part, DocumentPart) else None)
    return part


def _text_and_rest(row: Row, content: Any, state: ChatState) -> tuple[str, list[MessagePart]]:
    """Divide the content of a result or a document into its text, and its documents and media."""
    texts: list[str] = []
    rest: list[MessagePart] = []
    for piece in read_content(row, content, state):
        if isinstance(piece, TextPart):
            texts.append(piece.text)
        elif isinstance(piece, DocumentPart | MediaPart):
            rest.append(piece)
        else:
            raise row.error("a result or a document can hold only text, documents and media.")
    return "\n".join(texts), rest


def read_call(given: Row, state: ChatState) -> ToolCall:
    """Read a call, whether it is a block or one of a message's `tool_calls`."""
    call_id = first_text(given, "call_id", "id")
    inner = first_given(given, "function", "custom", "function_call")
    call = given.part(inner, "function") if isinstance(inner, dict) else given
    # Inspect AI has the name under `function`.
    name = call.name("name") or call.name("function")
    if not name:
        raise given.error("a tool call has no name.")
    if given.text("type").startswith("custom") and call.raw("input") is not None:
        return state.call(name, call.as_content(call.raw("input"), "input"), call_id)
    arguments = first_given(call, "arguments", "input", "args", "parameters", "server_tool_call")
    return state.call(name, arguments_text(arguments), call_id)


def read_result(given: Row, content: Any, state: ChatState, call_id: str = "") -> Message:
    """Return a tool's message, where `given` says whose result `content` is and if it failed."""
    rest: list[MessagePart] = []
    if isinstance(content, list) and all(map(_is_block, content)) and content:
        content, rest = _text_and_rest(given, content, state)
    text = result_text(content)
    error = given.raw("error")
    if error and error is not True:
        cause = result_text(dig(error, "message") or dig(error, "content") or error)
        text = text if cause in text else "\n".join(filter(None, (text, cause)))
    has_failed = given.flag("is_error", False) or given.raw("status") in ("failed", "error")
    name = first_text(given, "name", "tool_name", "function")
    return Message("tool", [state.result(text, call_id, name, bool(error) or has_failed), *rest])


def _is_block(value: Any) -> bool:
    """Tell a block of content from a tool's own JSON, which may have a `type` as well."""
    kind = dig(value, "type")
    if kind in ("text", "input_text", "output_text"):
        return any(isinstance(value.get(key), str) for key in ("text", "content"))
    return isinstance(kind, str) and kind in _RESULT_BLOCKS and not _BLOCK_KEYS.isdisjoint(value)


def _call(block: Row, state: ChatState) -> list[Piece]:
    call = read_call(block, state)
    if block.raw("tool_type") is None:
        return [call]
    # Inspect AI has one block for a call that the provider ran, and its result.
    return [call, read_result(block, block.raw("result"), state, call.id)]


def _result(block: Row, state: ChatState) -> list[Piece]:
    if block.raw("function_response"):
        block = block.part(block.raw("function_response"), "function_response")
    content = first_given(
        block, "content", "response", "result", "text", "server_tool_call_response"
    )
    return [read_result(block, content, state, first_text(block, "tool_use_id", "id"))]


def _server_result(block: Row, state: ChatState) -> list[Piece]:
    """Read the result of a tool that Anthropic ran."""
    content = block.raw("content")
    if isinstance(content, dict):
        given = block.part(content, "content")
        if given.text("type").endswith("_error"):
            content = first_text(given, "error_message", "error_code")
            block = block.filled(is_error=True)
        elif given.text("type") == "web_fetch_result":
            page = given.part(given.raw("content"), "content")
            content = [{**page.cells, "url": given.raw("url")}]
        elif given.raw("return_code") is not None:
            content = "\n".join(filter(None, (given.text("stdout"), given.text("stderr"))))
            block = block.filled(is_error=given.text("return_code") != "0")
        else:
            content = {key: value for key, value in content.items() if key != "type"}
    return [read_result(block, content or None, state, block.text("tool_use_id"))]


def _code_to_run(block: Row, state: ChatState) -> list[Piece]:
    """Read the code that Gemini ran, as Anthropic's tool for that is called."""
    given = block.part(block.raw("executable_code"), "executable_code")
    arguments = arguments_text({"code": given.text("code")})
    return [state.call("code_execution", arguments, given.text("id"))]


def _code_result(block: Row, state: ChatState) -> list[Piece]:
    given = block.part(block.raw("code_execution_result"), "code_execution_result")
    has_failed = given.text("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
    given = given.filled(is_error=has_failed, name="code_execution")
    return [read_result(given, given.raw("output"), state, given.text("id"))]


def _tool_definition(block: Row, state: ChatState) -> list[Piece]:
    return list(tool_definitions(block))


_BLOCK_READERS: dict[str, Callable[[Row, ChatState], list[Piece]]] = {
    **dict.fromkeys(("text", "input_text", "output_text", "refusal"), _text),
    **dict.fromkeys(("reasoning", "thinking", "redacted_thinking"), _reasoning),
    **dict.fromkeys(("search_result", "web_search_result"), _search_result),
    **dict.fromkeys(("tool_use", "server_tool_use", "mcp_tool_use"), _call),
    **dict.fromkeys(("tool_call", "server_tool_call", "function_call"), _call),
    **dict.fromkeys(("tool_result", "tool_call_response", "function_response"), _result),
    "server_tool_call_response": _result,
    "executable_code": _code_to_run,
    "code_execution_result": _code_result,
    "document": _document,
    "tool_definition": _tool_definition,
}
