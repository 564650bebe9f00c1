"""Following links that strangers wrote, without reaching into the server's own network."""

import asyncio
import socket
import zlib
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

import aiohttp
from yarl import URL

from arena.formats.limits import MEGABYTE

MOST_SECONDS = 15
MOST_BYTES = 3 * MEGABYTE
MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"User-Agent": "Pairena", "Accept-Encoding": "gzip"}
_GLOBAL_IPV6, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Some versions of Python call these global. The last is Azure's own service inside each machine.
_SPECIAL = [
    ip_network(one) for one in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")
]


class NotFetched(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Page:
    url: str  # after any redirects
    content_type: str
    charset: str | None
    body: bytes


def is_public(address: str) -> bool:
    """Of an address as the resolver gives it. Any other spelling is not."""
    try:
        found = ip_address(address)
    except ValueError:
        return False
    if isinstance(found, IPv6Address):
        inner = ip_address(found.packed[-4:]) if found in _NAT64 else None
        if inner := inner or found.ipv4_mapped or found.sixtofour:
            return is_public(str(inner))
        if found not in _GLOBAL_IPV6:
            return False
    return found.is_global and not found.is_multicast and not any(found in one for one in _SPECIAL)


def _public_socket(resolved: tuple[Any, ...]) -> socket.socket:
    """Each connection is made to the very address that is checked here, so a name cannot resolve
    to another in between, and no redirect or odd spelling gets round it."""
    family, kind, protocol, _, address = resolved
    if not is_public(address[0]):
        raise PermissionError(0, "it is a private address, and ARENA_FETCH_PRIVATE is not 1")
    return socket.socket(family, kind, protocol)


async def fetch(url: str, content_types: tuple[str, ...], allow_private: bool = False) -> Page:
    connector = aiohttp.TCPConnector(socket_factory=None if allow_private else _public_socket)
    session = aiohttp.ClientSession(
        connector=connector,
        headers=_HEADERS,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        trust_env=False,  # a proxy would connect to addresses that were never checked
    )
    try:
        async with session, asyncio.timeout(MOST_SECONDS):
            return await _follow(session, URL(url), content_types)
    except TimeoutError:
        raise NotFetched(f"it took more than {MOST_SECONDS} seconds") from None
    except ValueError:
        raise NotFetched("it is not a valid address") from None
    except (aiohttp.ClientError, OSError, zlib.error) as error:
        raise NotFetched(getattr(error, "strerror", "") or "its reply was broken") from None


async def _follow(session: aiohttp.ClientSession, url: URL, content_types: tuple[str, ...]) -> Page:
    for _ in range(MOST_REDIRECTS + 1):
        if url.scheme not in ("http", "https"):
            raise NotFetched("only http and https links are followed")
        async with session.get(url, allow_redirects=False) as response:
            if response.status in _REDIRECTS and "Location" in response.headers:
                url = url.join(URL(response.headers["Location"]))
                continue
            if response.status != 200:
                raise NotFetched(f"it answered with status {response.status}")
            if response.content_type not in content_types:
                raise NotFetched(f"it is {response.content_type[:60]}, not {content_types[0]}")
            return Page(str(url), response.content_type, response.charset, await _body(response))
    raise NotFetched(f"it redirects more than {MOST_REDIRECTS} times")


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        _check_size(body)
    packing = response.headers.get("Content-Encoding", "identity").lower()
    if packing == "identity":
        return bytes(body)
    if packing not in ("gzip", "x-gzip", "deflate"):
        raise NotFetched("it is packed with something other than gzip")
    # 32 lets zlib tell the two kinds of header apart.
    unpacked = zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(body, MOST_BYTES + 1)
    _check_size(unpacked)
    return unpacked


def _check_size(body: bytes | bytearray) -> None:
    if len(body) > MOST_BYTES:
        raise NotFetched(f"it is larger than {MOST_BYTES // MEGABYTE} MB")
