"""A request's messages and tools in the form of the Gemini API."""

import json
from base64 import urlsafe_b64decode
from itertools import groupby

from google.genai import types

from arena.messages.json_objects import schema_of
from arena.messages.parts import MediaPart, Message, TextPart, ToolCall, ToolResult, parts_of
from arena.providers.pictures import picture_of
from arena.providers.provider import Request

# Gemini 3 refuses a call that it did not sign, unless it has these words for a signature.
# They are decoded here because the client encodes them again.
_UNSIGNED = urlsafe_b64decode("skip_thought_signature_validator")


def gemini_contents(request: Request) -> list[types.Content]:
    names = {call.id: call.name for call in parts_of(request.messages, ToolCall)}
    contents = []
    for role, run in groupby(request.turns, lambda message: message.role):
        if role == "tool":  # the results of parallel calls share one message, in the calls' order
            results = [_result(message, names) for message in run]
            contents.append(types.Content(role="user", parts=results))
        else:
            author = "user" if role == "user" else "model"
            contents += [types.Content(role=author, parts=_parts(message)) for message in run]
    return contents


def gemini_tools(request: Request) -> types.ToolListUnion | None:
    declarations = [
        types.FunctionDeclaration(
            name=tool.name, description=tool.description, parameters_json_schema=schema_of(tool)
        )
        for tool in request.tools
    ]
    return [types.Tool(function_declarations=declarations)] if declarations else None


def _parts(message: Message) -> list[types.Part]:
    if all(isinstance(part, TextPart) for part in message.parts):
        return [types.Part(text=message.text)]
    parts = []
    for part in message.parts:
        if isinstance(part, TextPart) and part.text:
            parts.append(types.Part(text=part.text))
        elif isinstance(part, ToolCall):
            call = types.FunctionCall(name=part.name, args=json.loads(part.arguments))
            parts.append(types.Part(function_call=call, thought_signature=_UNSIGNED))
        elif isinstance(part, MediaPart):
            picture = picture_of(part)
            parts.append(types.Part.from_bytes(data=picture.content, mime_type=picture.media_type))
    return parts


def _result(message: Message, names: dict[str, str]) -> types.Part:
    [result] = parts_of([message], ToolResult)
    text = "\n\n".join(filter(None, [result.text, message.text]))
    pictures = [
        types.FunctionResponsePart.from_bytes(data=picture.content, mime_type=picture.media_type)
        for picture in map(picture_of, parts_of([message], MediaPart))
    ]
    response = {"error" if result.is_error else "output": text}
    return types.Part.from_function_response(
        name=names[result.id], response=response, parts=pictures or None
    )
