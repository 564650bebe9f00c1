"""The HTTP client that every maker's library is given: no redirects, and little work per token."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

from arena.providers.catalogue import host_of

# Seconds for which this task's streams let bytes gather in the kernel between reads. Waking for
# each token of hundreds of streams would take the whole process.
gathering: ContextVar[float] = ContextVar("gathering", default=0.0)


def http_client(address: str) -> httpx2.AsyncClient:
    """A redirect could take the key to another host. Time limits are the provider's business."""
    if {"all", address.partition(":")[0]} & getproxies().keys() and not proxy_bypass(
        host_of(address)
    ):
        return httpx2.AsyncClient(timeout=None, limits=httpx2.Limits(max_connections=None))
    return httpx2.AsyncClient(timeout=None, transport=_Transport(address))


class _Transport(httpx2.AsyncBaseTransport):
    def __init__(self, address: str) -> None:
        self._tls = httpx2.create_ssl_context() if address.startswith("https:") else True
        self._session: aiohttp.ClientSession | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls, keepalive_timeout=4),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
        )
        with _as_transport_errors():
            response = await self._session.request(
                request.method,
                str(request.url),
                headers=request.headers.multi_items(),
                data=await request.aread(),
                allow_redirects=False,
            )
        return httpx2.Response(
            response.status, headers=response.raw_headers, stream=_Body(response)
        )

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_transport_errors():
            while chunk := await self._response.content.readany():
                yield chunk
                connection = self._response.connection  # none once the body is all here
                if (seconds := gathering.get()) and connection and connection.transport:
                    await _unread_for(connection.transport, seconds)

    async def aclose(self) -> None:
        self._response.close()


async def _unread_for(socket: asyncio.Transport, seconds: float) -> None:
    socket.pause_reading()
    await asyncio.sleep(seconds)
    if not socket.is_closing():
        socket.resume_reading()


@contextmanager
def _as_transport_errors() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError) as error:
        raise httpx2.NetworkError(str(error)) from error
