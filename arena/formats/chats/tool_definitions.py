"""The definitions of tools, as any maker writes them."""

from arena.formats.chats.json_values import first_given, objects
from arena.formats.row import Row
from arena.messages.json_spelling import uniform_json
from arena.messages.parts import ToolDefinition

_SCHEMA_KEYS = ("parameters", "input_schema", "parameters_json_schema")
_OWN_TYPES = ("", "function", "custom", "tool_definition")


def tool_definitions(given: Row) -> list[ToolDefinition]:
    """Read one entry of a list of tools. Gemini's, and a namespace of OpenAI's, hold several."""
    for key in ("function_declarations", "tools"):
        if given.raw(key):
            return [tool for one in objects(given, key) for tool in tool_definitions(one)]
    inner = first_given(given, "function", "custom")
    tool = given if inner is None else given.part(inner, "function")
    kind, name = given.name("type"), tool.name("name")
    schema = first_given(tool, *_SCHEMA_KEYS)
    if kind not in _OWN_TYPES and schema is None:
        given.note("A tool that its provider runs is kept by its name alone")
        name = name or kind
    if not name:
        raise given.error("a tool has no name.")
    parameters = "" if schema is None else uniform_json(schema)
    return [ToolDefinition(name, tool.text("description"), parameters)]
