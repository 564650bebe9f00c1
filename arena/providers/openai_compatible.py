"""Chat completions, as OpenAI, vLLM, llama.cpp, Ollama, Together and OpenRouter serve them."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

import httpx2
import openai

from arena.providers.catalogue import host_of
from arena.providers.errors import (
    Fault,
    NotSupported,
    ProviderError,
    complaint_in,
    refusal,
    seconds_to_wait,
)
from arena.providers.provider import Provider, Request, unreachable
from arena.providers.records import Finish, Likelihood, ModelSettings, Piece, TokenChance, Usage
from arena.providers.transport import http_client

# Together says "eos", and Hugging Face's server "eos_token" or "stop_sequence".
_FINISHES = {
    **dict.fromkeys(["stop", "eos", "eos_token", "stop_sequence", "end_turn"], Finish.STOP),
    **dict.fromkeys(["length", "model_length", "max_tokens"], Finish.LENGTH),
    "content_filter": Finish.FILTERED,
}
_ABORT = re.compile("abort|cancel|error|fail|resource|timeout")
LAST_BYTES_SECONDS = 0.1
MOST_EVENT_BYTES = 8 << 20


class OpenAICompatible(Provider):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        is_openai = host_of(settings.base_url) == "api.openai.com"
        own_headers = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        headers: dict[str, Any] = {} if is_openai else own_headers
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=settings.key or "none",  # or it would send the environment's
            default_headers=headers,
            max_retries=0,
            timeout=None,
            http_client=http_client(settings.base_url),
        )
        # OpenAI's reasoning models refuse the older name, and other servers ignore the newer.
        self._limit_field = "max_completion_tokens" if is_openai else "max_tokens"
        self._asks_for_usage = True

    async def close(self) -> None:
        await self._client.close()

    async def log_likelihood(self, text: str, window: int | None = None) -> Likelihood:
        body = {"model": self.settings.model, "prompt": text, "echo": True}
        body |= {"logprobs": 1, "max_tokens": 1, "temperature": 0}
        try:
            result: Any = await self._retrying(
                lambda: self._client.post("/completions", body=body, cast_to=object)
            )
        except ProviderError as error:
            if not _lacks_echo(error):
                raise
            lack = f"{self.settings.model} gives no log-probabilities of a given text."
            raise NotSupported(f"{lack} {error}") from None
        try:
            found = _echoed(result, text)
        except (LookupError, TypeError, AttributeError):  # it is in some other shape
            found = None
        return found or await super().log_likelihood(text)

    async def flagged_for(self, text: str) -> list[str]:
        async def ask() -> list[str]:
            found = await self._client.moderations.create(model=self.settings.model, input=text)
            flagged = [one.to_dict(warnings=False) for one in found.results if one.flagged]
            named: list[Any] = [one.get("categories") or {} for one in flagged]
            reasons = [name for one in named for name, holds in one.items() if holds]
            return reasons or ["flagged"] * bool(flagged)

        return await self._retrying(ask)

    async def _pieces(self, request: Request) -> AsyncGenerator[Piece]:
        async with await self._open(request) as opened:
            response, has_finished = opened.response, False
            kind = response.headers.get("Content-Type", "").partition(";")[0]
            if kind == "text/html":
                raise ProviderError(Fault.SETUP, "That is a web page. Should it end in /v1?")
            if kind == "application/json":  # from a server that does not stream
                _add(json.loads(await response.aread()), piece := Piece(finish=Finish.STOP))
                yield piece
                return
            # The client's own reader fails on an empty event, and is several times the work.
            async with aclosing(_events(response)) as reads:
                async for events in reads:
                    piece = Piece()
                    try:
                        is_over = _merge(events, piece)
                    except ProviderError:
                        yield piece
                        raise
                    if is_over and not has_finished:
                        piece.finish = piece.finish or Finish.STOP
                    has_finished |= piece.finish is not None
                    yield piece
                    if is_over:
                        await _read_to_end(reads)
                        return

    async def _open(self, request: Request) -> openai.AsyncStream[Any]:
        body = self._body(request)
        try:
            return await self._client.post(
                "/chat/completions",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if "'max_completion_tokens' instead" in (said := str(error.body)):
                self._limit_field = "max_completion_tokens"
            elif "stream_options" in said:
                self._asks_for_usage = False
            if self._body(request) == body:
                raise
            return await self._open(request)

    def _body(self, request: Request) -> dict[str, Any]:
        body = {
            **self.settings.sampling,
            **self.settings.extra,
            "model": self.settings.model,
            "messages": [{"role": role, "content": text} for role, text in request.messages],
            self._limit_field: request.max_tokens,
            "stream": True,
        }
        if self._asks_for_usage:
            body["stream_options"] = {"include_usage": True}
        if request.alternatives is not None:
            body |= {"logprobs": True, "top_logprobs": request.alternatives}
        return body

    def _explain(self, error: Exception) -> ProviderError | None:
        if isinstance(error, openai.APIStatusError):
            if error.code == "insufficient_quota":  # a 429 that no wait will cure
                return ProviderError(Fault.SETUP, f"Out of credit. {complaint_in(error.body)}")
            return refusal(error.status_code, error.body, seconds_to_wait(error.response.headers))
        if isinstance(error, openai.APIConnectionError | httpx2.TransportError):
            return unreachable(error)
        return None


async def _events(response: httpx2.Response) -> AsyncGenerator[list[bytes]]:
    """The data of the server-sent events in each read. These servers give each a single line."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        if len(rest) > MOST_EVENT_BYTES:
            raise ProviderError(Fault.SETUP, "The reply is not a stream of events.")
        yield [line[5:].strip() for line in lines if line.startswith(b"data:")]
    if rest.rstrip() in (b"data: [DONE]", b"data:[DONE]"):
        yield [b"[DONE]"]


def _merge(events: list[bytes], piece: Piece) -> bool:
    """Returns whether the last event was among them."""
    for event in filter(None, events):
        if event == b"[DONE]":
            return True
        _add(json.loads(event.decode(errors="replace")) or {}, piece)
    return False


async def _read_to_end(events: AsyncIterator[object]) -> None:
    """Only then can the connection be used again."""
    with suppress(TimeoutError):
        async with asyncio.timeout(LAST_BYTES_SECONDS):
            await anext(events, None)


def _add(chunk: dict[str, Any], piece: Piece) -> None:
    if chunk.get("error"):
        raise ProviderError(Fault.SERVER, complaint_in(chunk))
    if (usage := chunk.get("usage")) and usage.get("completion_tokens"):
        read, written = int(usage.get("prompt_tokens") or 0), int(usage["completion_tokens"])
        # Some servers count reasoning in the total alone.
        piece.usage = Usage(read, max(written, int(usage.get("total_tokens") or 0) - read))
    if not (choices := chunk.get("choices")):
        return
    choice = choices[0]
    delta = choice.get("delta") or choice.get("message") or {}
    piece.text += _text(delta.get("content") or delta.get("refusal"))
    piece.reasoning += _text(delta.get("reasoning_content") or delta.get("reasoning"))
    if (reason := str(choice.get("finish_reason") or "").lower()) and _ABORT.search(reason):
        raise ProviderError(
            Fault.SERVER, f"The server gave up ({reason}). {complaint_in(choice.get('error'))}"
        )
    if reason:
        piece.finish = _FINISHES.get(reason, Finish.OTHER)
    if isinstance(logprobs := choice.get("logprobs"), dict):
        piece.chances = [*piece.chances, *map(_chance, logprobs.get("content") or ())]


def _text(content: Any) -> str:
    """Some servers send a list of typed parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _chance(entry: dict[str, Any]) -> TokenChance:
    rivals = [(one["token"], one["logprob"]) for one in entry.get("top_logprobs") or ()]
    return TokenChance(entry["token"], entry["logprob"], rivals)


def _lacks_echo(error: ProviderError) -> bool:
    signs = ("echo", "logprob", "http 404", "http 405", "chat model")
    return any(sign in str(error).lower() for sign in (["http 501"] if error.may_pass else signs))


def _echoed(result: Any, text: str) -> Likelihood | None:
    """None unless the tokens spell the text: llama.cpp takes `echo` and ignores it."""
    choice = result["choices"][0] if isinstance(result, dict) and result.get("choices") else {}
    # Together puts the prompt's tokens apart; others end them with the one that was generated.
    apart = (result.get("prompt") or [{}])[0] if choice else {}
    found = apart.get("logprobs") or choice.get("logprobs") or {}
    tokens, logprobs = found.get("tokens") or [], found.get("token_logprobs") or []
    if not apart.get("logprobs"):
        generated = (result.get("usage") or {}).get("completion_tokens", 1) if tokens else 0
        tokens, logprobs = tokens[: len(tokens) - generated], logprobs[: len(logprobs) - generated]
    if len(tokens) != len(logprobs) or not tokens or None in logprobs[1:]:
        return None
    # The first may be a start token.
    if _outline(text) not in (_outline("".join(tokens)), _outline("".join(tokens[1:]))):
        return None
    # The outline alone would miss the truncation of a text in another script.
    if "".join(tokens).count("\n") not in (0, text.count("\n")):
        return None
    first = int(logprobs[0] is None)
    is_numbers = all(isinstance(one, int | float) for one in logprobs[first:])
    return Likelihood(logprobs[first:], tokens[first:]) if is_numbers else None


def _outline(text: str) -> str:
    """What survives decoding token by token, which can lose spaces and split other letters."""
    return "".join(char for char in text if char.isascii() and not char.isspace())
