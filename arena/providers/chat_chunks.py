"""Reading the chunks of a chat completion, in the dialects that compatible servers speak."""

import json
import re
from collections.abc import AsyncGenerator, Iterator
from typing import Any

import httpx2

from arena.providers.errors import Fault, ProviderError, error_in_stream
from arena.providers.records import Finish, Piece, TokenChance, Usage
from arena.providers.streamed_calls import CallFragment

# Together says "eos", and Hugging Face's server "eos_token" or "stop_sequence".
_FINISHES = {
    **dict.fromkeys(["stop", "eos", "eos_token", "stop_sequence", "end_turn"], Finish.STOP),
    **dict.fromkeys(["tool_calls", "tool_call", "tool_use"], Finish.STOP),
    **dict.fromkeys(["length", "model_length", "max_tokens"], Finish.LENGTH),
    "content_filter": Finish.FILTERED,
}
_ABORT = re.compile("abort|cancel|error|fail|resource|timeout")
MOST_EVENT_BYTES = 8 << 20


async def event_lines(response: httpx2.Response) -> AsyncGenerator[list[bytes]]:
    """The whole lines of each read. These servers give each event a single line."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        if len(rest) > MOST_EVENT_BYTES:
            raise ProviderError(Fault.SETUP, "The reply is not a stream of events.")
        yield lines
    if rest.rstrip() in (b"data: [DONE]", b"data:[DONE]"):
        yield [rest]


def add_lines(lines: list[bytes], piece: Piece) -> bool:
    """Add their events to the piece, and return whether the last event was among them."""
    for line in lines:
        field, _, value = line.decode(errors="replace").partition(":")
        value = value.strip()
        if field == "error":  # llama.cpp's own field, until September 2025
            raise error_in_stream(_json_or_text(value))
        if field == "data" and value == "[DONE]":
            return True
        if field == "data" and value:
            add_chunk(json.loads(value) or {}, piece)
    return False


def add_chunk(chunk: dict[str, Any], piece: Piece) -> None:
    if chunk.get("error") or chunk.get("object") == "error":
        raise error_in_stream(chunk)
    piece.fingerprint = chunk.get("system_fingerprint") or piece.fingerprint
    counts = chunk.get("usage")
    if counts and counts.get("completion_tokens"):
        piece.usage = _usage(counts)
    if chunk.get("choices"):
        _add_choice(chunk["choices"][0], piece)


def _add_choice(choice: dict[str, Any], piece: Piece) -> None:
    delta = choice.get("delta") or choice.get("message") or {}
    content = delta.get("content")
    piece.text += _text(content or delta.get("refusal"))
    reasoning = delta.get("reasoning_content") or delta.get("reasoning")
    piece.reasoning += _text(reasoning) or _thinking(content)
    if calls := delta.get("tool_calls"):
        piece.calls = [*piece.calls, *_fragments(calls)]
    if choice.get("error"):
        raise error_in_stream(choice["error"])
    reason = str(choice.get("finish_reason") or "").lower()
    if _ABORT.search(reason):
        raise ProviderError(Fault.SERVER, f"The server gave up ({reason}).")
    if reason:
        piece.finish = _FINISHES.get(reason, Finish.OTHER)
    logprobs = choice.get("logprobs")
    if isinstance(logprobs, dict):
        piece.chances = [*piece.chances, *map(_chance, logprobs.get("content") or ())]


def _fragments(calls: list[dict[str, Any]]) -> Iterator[CallFragment]:
    for call in calls:
        function = call.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        if not isinstance(arguments, str | None):  # some servers send the object itself
            arguments = json.dumps(arguments)
        if name or arguments:
            yield CallFragment(str(name), arguments or "", call.get("index"), call.get("id") or "")


def _usage(counts: dict[str, Any]) -> Usage:
    read = int(counts.get("prompt_tokens") or 0)
    # Some servers count reasoning in the total alone.
    written = max(int(counts["completion_tokens"]), int(counts.get("total_tokens") or 0) - read)
    details = counts.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or counts.get("cache_read_input_tokens") or 0
    return Usage(read, written, cached_tokens=int(cached))


def _text(content: Any) -> str:
    """Some servers send a list of typed parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _thinking(content: Any) -> str:
    """Mistral sends reasoning as parts of the content, each with a list of parts of its own."""
    if not isinstance(content, list):
        return ""
    thoughts = [part.get("thinking") for part in content if part.get("type") == "thinking"]
    return "".join(map(_text, thoughts))


def _chance(entry: dict[str, Any]) -> TokenChance:
    rivals = [(one["token"], one["logprob"]) for one in entry.get("top_logprobs") or ()]
    return TokenChance(entry["token"], entry["logprob"], rivals)


def _json_or_text(value: str) -> object:
    try:
        return json.loads(value)
    except ValueError:
        return value
