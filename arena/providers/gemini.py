"""Google's Gemini API."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, cast

import httpx2
from google import genai
from google.genai import errors, types

from arena.providers.errors import Fault, ProviderError, refusal, seconds_to_wait
from arena.providers.gemini_form import gemini_contents, gemini_tools
from arena.providers.provider import Provider, Request, unreachable
from arena.providers.records import Finish, ModelSettings, Piece, TokenChance, Usage
from arena.providers.streamed_calls import CallFragment
from arena.providers.transport import http_client

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_FAILURES = ("OTHER", "MALFORMED_RESPONSE")
_BAD_CALLS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
_FINISHES = {
    "STOP": Finish.STOP,
    "MAX_TOKENS": Finish.LENGTH,
    "FINISH_REASON_UNSPECIFIED": None,
    **dict.fromkeys(_FILTERS, Finish.FILTERED),
}


class Gemini(Provider):
    picture_roles = ("user", "tool")

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._http = http_client(settings.base_url)
        root, version = re.findall(r"^(.*?)(?:/(v1(?:alpha|beta)?))?$", settings.base_url)[0]
        self._client = genai.Client(
            vertexai=False,
            api_key=settings.key or "none",  # or it would send the environment's
            http_options=types.HttpOptions(
                base_url=root,
                api_version=version or "v1beta",  # which has the preview models too
                httpx_async_client=self._http,
                extra_body=dict(settings.extra),
            ),
        )

    async def close(self) -> None:
        await self._client.aio.aclose()
        await self._http.aclose()

    async def _pieces(self, request: Request) -> AsyncGenerator[Piece]:
        config = types.GenerateContentConfig(
            system_instruction=request.system or None,
            tools=gemini_tools(request),
            max_output_tokens=request.max_tokens,
            temperature=self.settings.temperature,
            top_p=self.settings.top_p,
            response_logprobs=None if request.alternatives is None else True,
            logprobs=request.alternatives or None,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        contents: Any = gemini_contents(request)
        chunks = await self._client.aio.models.generate_content_stream(
            model=self.settings.model, contents=contents, config=config
        )
        async with aclosing(cast(AsyncGenerator[types.GenerateContentResponse], chunks)):
            async for chunk in chunks:
                yield _piece(chunk)

    def _explain(self, error: Exception) -> ProviderError | None:
        if isinstance(error, errors.APIError):
            details = str(error.details)
            if "API_KEY_INVALID" in details:  # sent with a 400
                return ProviderError(Fault.SETUP, "The key is not valid.")
            # The wait comes in a RetryInfo among the details, not in a header.
            delay = re.search(r"'retryDelay': '(\d+(?:\.\d+)?)s'", details)
            headers = getattr(error.response, "headers", {})
            wait = float(delay[1]) if delay else seconds_to_wait(headers)
            return refusal(error.code, {"status": error.status, "message": error.message}, wait)
        return unreachable(error) if isinstance(error, httpx2.TransportError) else None


def _piece(chunk: types.GenerateContentResponse) -> Piece:
    piece = Piece()
    if (counts := chunk.usage_metadata) and counts.prompt_token_count:
        # Thoughts are billed as output, but counted apart.
        written = (counts.candidates_token_count or 0) + (counts.thoughts_token_count or 0)
        piece.usage = Usage(counts.prompt_token_count, written)
    if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
        piece.finish = Finish.FILTERED
    if not chunk.candidates:
        return piece
    candidate = chunk.candidates[0]
    parts = (candidate.content and candidate.content.parts) or []
    piece.text = "".join(part.text or "" for part in parts if not part.thought)
    piece.reasoning = "".join(part.text or "" for part in parts if part.thought)
    calls = [part.function_call for part in parts if part.function_call]
    piece.calls = [CallFragment(call.name or "", json.dumps(call.args or {})) for call in calls]
    if candidate.finish_reason and candidate.finish_reason in _BAD_CALLS:
        problem = f"Gemini withheld a faulty tool call ({candidate.finish_reason.value})."
        raise ProviderError(Fault.EMPTY, problem)
    if candidate.finish_reason in _FAILURES:
        raise ProviderError(Fault.SERVER, f"The server gave up ({candidate.finish_reason}).")
    if candidate.finish_reason:
        piece.finish = _FINISHES.get(candidate.finish_reason.value, Finish.OTHER)
    if candidate.logprobs_result:
        piece.chances = _chances(candidate.logprobs_result)
    return piece


def _chances(result: types.LogprobsResult) -> list[TokenChance]:
    def pair(one: types.LogprobsResultCandidate) -> tuple[str, float]:
        return one.token or "", one.log_probability or 0  # Google's JSON leaves out a zero

    rivals = (list(map(pair, one.candidates or [])) for one in result.top_candidates or [])
    return [TokenChance(*pair(one), next(rivals, [])) for one in result.chosen_candidates or []]
