"""Anthropic's Messages API."""

import json
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

import anthropic
import httpx2

from arena.providers.anthropic_form import anthropic_messages, anthropic_tool_fields
from arena.providers.errors import ProviderError, error_in_stream, refusal, seconds_to_wait
from arena.providers.provider import Provider, Request, unreachable
from arena.providers.records import Finish, ModelSettings, Piece, Usage
from arena.providers.streamed_calls import CallFragment
from arena.providers.transport import http_client

_FINISHES: dict[str, Finish] = {
    "end_turn": Finish.STOP,
    "stop_sequence": Finish.STOP,
    "tool_use": Finish.STOP,
    "max_tokens": Finish.LENGTH,
    "model_context_window_exceeded": Finish.LENGTH,
    "refusal": Finish.FILTERED,
}


class Anthropic(Provider):
    gives_logprobs = False
    picture_roles = ("user", "tool")

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._client = anthropic.AsyncAnthropic(
            base_url=settings.base_url.removesuffix("/v1"),
            api_key=settings.key or "none",  # or it would send the environment's
            max_retries=0,
            timeout=None,
            http_client=http_client(settings.base_url),
        )

    async def close(self) -> None:
        await self._client.close()

    async def _pieces(self, request: Request) -> AsyncGenerator[Piece]:
        turns: list[Any] = anthropic_messages(request)
        events = await self._client.messages.create(
            model=self.settings.model,
            system=request.system or anthropic.omit,
            messages=turns,
            max_tokens=request.max_tokens,
            stream=True,
            extra_body={
                **self.settings.sampling,
                **anthropic_tool_fields(request),
                **self.settings.extra,
            },
        )
        usage = Usage()
        call_blocks = set()  # Anthropic's own tools stream their input too, and it runs them itself
        async with events:
            async for event in events:
                if event.type == "message_start":
                    yield Piece(usage=(usage := _counted(usage, event.message.usage)))
                elif event.type == "message_delta":
                    reason, usage = event.delta.stop_reason, _counted(usage, event.usage)
                    finish = _FINISHES.get(reason, Finish.OTHER) if reason else None
                    yield Piece(finish=finish, usage=usage)
                elif event.type == "content_block_start" and event.content_block.type == "tool_use":
                    call_blocks.add(event.index)
                    block = event.content_block
                    # The input follows in fragments, unless a gateway sends it whole.
                    arguments = json.dumps(block.input) if block.input else ""
                    yield Piece(calls=[CallFragment(block.name, arguments, event.index)])
                elif event.type == "content_block_delta":
                    if event.delta.type == "text_delta":
                        yield Piece(text=event.delta.text or "")
                    elif event.delta.type == "thinking_delta":
                        yield Piece(reasoning=event.delta.thinking or "")
                    elif event.delta.type == "input_json_delta" and event.index in call_blocks:
                        yield Piece(calls=[CallFragment("", event.delta.partial_json, event.index)])

    def _explain(self, error: Exception) -> ProviderError | None:
        if isinstance(error, anthropic.APIStatusError):
            if error.status_code == 200:  # an error event in the stream, such as overloaded_error
                return error_in_stream(error.body)
            return refusal(error.status_code, error.body, seconds_to_wait(error.response.headers))
        if isinstance(error, anthropic.APIConnectionError | httpx2.TransportError):
            return unreachable(error)
        return None


def _counted(
    known: Usage, counts: anthropic.types.Usage | anthropic.types.MessageDeltaUsage
) -> Usage:
    """The counts are cumulative, and `input_tokens` leaves out what the cache took or gave."""
    parts = counts.input_tokens, counts.cache_creation_input_tokens, counts.cache_read_input_tokens
    read = max(sum(filter(None, parts)), known.input_tokens)
    return replace(known, input_tokens=read, output_tokens=counts.output_tokens or 0)
