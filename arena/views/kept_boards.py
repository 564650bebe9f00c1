"""ETags on a leaderboard, and one kept copy of it for all who are not signed in."""

import gzip
import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response, patch_cache_control

from arena.queries.boards import public_state

# A new snapshot or a change of access shows at once. The tabs around the board wait this long.
FRESH_SECONDS = 2
MOST_COPIES = 64
_View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class _Copy:
    state: object
    until: float
    headers: dict[str, str]
    plain: bytes
    zipped: bytes

    def response(self, request: HttpRequest) -> HttpResponseBase:
        if _takes_gzip(request):
            response = HttpResponse(self.zipped, headers=self.headers)
            response["Content-Encoding"] = "gzip"
        else:
            response = HttpResponse(self.plain, headers=self.headers)
        return _unless_known(request, response)


_copies: dict[tuple[str, str], _Copy] = {}  # the oldest first
_guard = threading.Lock()


def kept_for_strangers(view: _View) -> _View:
    """Every request asks the database whether the arena is public and its boards unchanged."""

    @wraps(view)
    def keeping(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        state = public_state(arguments["slug"]) if _is_stranger(request) else None
        key = request.path, request.META.get("QUERY_STRING", "")
        copy = _copies.get(key)
        if copy and copy.state == state and time.monotonic() < copy.until:
            return copy.response(request)
        response = view(request, **arguments)
        if not isinstance(response, HttpResponse) or response.status_code != 200:
            return response
        response["ETag"] = f'W/"{hashlib.sha256(response.content).hexdigest()[:32]}"'
        response["Vary"] = "Accept-Encoding, Authorization, Cookie"
        if state is None or response.cookies or request.META.get("CSRF_COOKIE_NEEDS_UPDATE"):
            patch_cache_control(response, private=True, no_cache=True)
            return _unless_known(request, response)
        patch_cache_control(response, no_cache=True)
        zipped = gzip.compress(response.content, 4, mtime=0)
        until = time.monotonic() + FRESH_SECONDS
        _keep(key, copy := _Copy(state, until, dict(response.headers), response.content, zipped))
        return copy.response(request) if _takes_gzip(request) else _unless_known(request, response)

    return keeping


def _keep(key: tuple[str, str], copy: _Copy) -> None:
    with _guard:
        _copies.pop(key, None)
        _copies[key] = copy
        if len(_copies) > MOST_COPIES:
            del _copies[next(iter(_copies))]


def _is_stranger(request: HttpRequest) -> bool:
    own = settings.SESSION_COOKIE_NAME, CookieStorage.cookie_name
    return "HTTP_AUTHORIZATION" not in request.META and request.COOKIES.keys().isdisjoint(own)


def _takes_gzip(request: HttpRequest) -> bool:
    return "gzip" in map(str.strip, request.META.get("HTTP_ACCEPT_ENCODING", "").split(","))


def _unless_known(request: HttpRequest, response: HttpResponse) -> HttpResponseBase:
    if "HTTP_IF_NONE_MATCH" not in request.META:
        return response
    return get_conditional_response(request, response["ETag"], response=response) or response
