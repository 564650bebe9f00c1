"""The JSON objects that parts hold as text: a call's arguments and a tool's parameters."""

import json
from typing import Any, NoReturn

from arena.messages.parts import ToolDefinition


def json_object(text: str) -> dict[str, Any] | None:
    """Return the object that the text spells, or None if it is anything else."""
    try:
        value = json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def schema_of(tool: ToolDefinition) -> dict[str, Any] | None:
    """Return the tool's JSON Schema, which providers want even if it takes no arguments."""
    schema = json_object(tool.parameters or "{}")
    if schema is None or "type" in schema:
        return schema
    return {"type": "object", "properties": {}} | schema
