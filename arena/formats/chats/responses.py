"""The items of OpenAI's Responses API that are not messages: reasoning, calls and results."""

from typing import Any

from arena.formats.chats.content import read_call, read_result, reasoning
from arena.formats.chats.json_values import first_given, first_text, objects
from arena.formats.chats.state import ChatState
from arena.formats.chats.tool_definitions import tool_definitions
from arena.formats.json_cells import dig
from arena.formats.row import Row
from arena.messages.json_spelling import arguments_text
from arena.messages.parts import Message, ReasoningPart
from arena.util.names import quoted

_NAMED_CALLS = ("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request")
# A tool that OpenAI runs has its result in the same item as its call.
_HOSTED_CALLS = (
    *("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"),
    *("mcp_call", "mcp_list_tools"),
)
_ARGUMENT_KEYS = (
    *("queries", "code", "actions", "revised_prompt", "server_label"),
    *("start_seconds", "end_seconds"),
)


def read_item(item: Row, state: ChatState) -> list[Message]:
    kind = item.text("type")
    if kind == "reasoning":
        texts = [one.text("text") for one in objects(item, "content") or objects(item, "summary")]
        parts = [part for part in reasoning("\n".join(texts)) if isinstance(part, ReasoningPart)]
        return [Message("assistant", parts)] if parts else []
    if kind == "additional_tools":
        return [Message("system", tool_definitions(item))]
    if kind.endswith("_output"):
        return [_output(item, state)]
    if kind == "mcp_approval_response":
        verdict = "Approved." if item.flag("approve", False) else "Not approved."
        text = f"{verdict} {item.text('reason')}".strip()
        return [read_result(item, text, state, item.text("approval_request_id"))]
    if kind.endswith("_call") or kind in (*_NAMED_CALLS, *_HOSTED_CALLS, "program"):
        return _call(item, kind, state)
    item.note(f"An item of type {quoted(kind)} is left out")
    return []


def _call(item: Row, kind: str, state: ChatState) -> list[Message]:
    if kind in _NAMED_CALLS:
        call = read_call(item, state)
    else:
        arguments = arguments_text(_arguments(item))
        call = state.call(kind.removesuffix("_call"), arguments, first_text(item, "call_id", "id"))
    messages = [Message("assistant", [call])]
    if kind in _HOSTED_CALLS:
        messages.append(read_result(item, _hosted_result(item, kind), state, call.id))
    return messages


def _arguments(item: Row) -> Any:
    given = first_given(item, "arguments", "action", "operation")
    if not isinstance(given, dict):
        return {key: item.raw(key) for key in _ARGUMENT_KEYS if item.raw(key) is not None}
    arguments = {key: value for key, value in given.items() if value is not None}
    if arguments.get("type") == "search":
        del arguments["type"]
        arguments.pop("sources", None)  # they are its result
        if arguments.get("queries") == [arguments.get("query")]:
            del arguments["queries"]
    return arguments


def _hosted_result(item: Row, kind: str) -> Any:
    """Return the result as the content that any other tool could have given."""
    if kind in ("web_search_call", "file_search_call"):
        action = item.part(item.raw("action"), "action")
        return list(map(_found, objects(item, "results") or objects(action, "sources"))) or None
    if kind == "code_interpreter_call":
        return list(map(_code_output, objects(item, "outputs"))) or None
    if kind == "image_generation_call" and item.raw("result"):
        mime_type = f"image/{item.text('output_format') or 'png'}"
        return [{"type": "image", "mime_type": mime_type, "data": item.raw("result")}]
    if kind == "mcp_list_tools":
        return "\n".join(tool.text("name") for tool in objects(item, "tools"))
    return item.raw("output")


def _found(result: Row) -> dict[str, Any]:
    return {
        "type": "search_result",
        "source": first_text(result, "url", "source_website_url"),
        "title": first_text(result, "title", "filename"),
        "content": first_text(result, "text", "snippet", "caption"),
    }


def _code_output(output: Row) -> dict[str, Any]:
    if output.text("type") == "image":
        return {"type": "image", "image_url": output.raw("url")}
    return {"type": "text", "text": output.text("logs")}


def _output(item: Row, state: ChatState) -> Message:
    content = first_given(item, "output", "result", "tools")
    if dig(content, "type") == "computer_screenshot":
        content = [content]
    elif item.text("type") == "shell_call_output":
        commands = objects(item, "output")
        streams = (one.text(stream) for one in commands for stream in ("stdout", "stderr"))
        content = "\n".join(filter(None, streams))
        codes = {str(dig(one.raw("outcome"), "exit_code")) for one in commands}
        item = item.filled(is_error=bool(codes - {"0"}))
    # A local shell's result has its call's id as its own.
    is_local = item.text("type") == "local_shell_call_output"
    return read_result(item, content, state, item.text("id" if is_local else "call_id"))
