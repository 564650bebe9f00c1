"""Why a model gave no answer, in the same terms for every provider."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum

from arena.errors import UserError


class Fault(StrEnum):
    SETUP = "setup"  # the key, the address, the model's name or the account
    REQUEST = "request"  # this request alone, as when it is too long
    RATE_LIMIT = "rate_limit"
    SERVER = "server"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    DROPPED = "dropped"
    EMPTY = "empty"


class ProviderError(UserError):
    """Its message is for admins. It may name the model, so no voter is ever shown it."""

    status = 502

    def __init__(self, fault: Fault, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault, self.retry_after = fault, retry_after

    @property
    def may_pass(self) -> bool:
        return self.fault in (Fault.RATE_LIMIT, Fault.SERVER, Fault.UNREACHABLE, Fault.DROPPED)


class NotSupported(UserError):
    status = 501


_HINTS = {
    401: "Check the key.",
    403: "Check the key and what it may use.",
    404: "Check the model's name and the address, which often ends in /v1.",
}


def refusal(status: int, said: object, retry_after: float | None = None) -> ProviderError:
    """For an HTTP error. 408, 409, 429 and 5xx may pass, as the makers' clients also hold."""
    if status == 429:
        fault = Fault.RATE_LIMIT
    elif status >= 500 or status in (408, 409):
        fault = Fault.SERVER
    else:
        fault = Fault.REQUEST if status in (400, 413, 422) else Fault.SETUP
    hint = "Redirects are not followed." if 300 <= status < 400 else _HINTS.get(status, "")
    return ProviderError(fault, f"HTTP {status}. {hint} {complaint_in(said)}", retry_after)


def complaint_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return f"The server said: {body}" if body else ""


def seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    """From Retry-After, in seconds or as a date (RFC 9110), or from OpenAI's retry-after-ms."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(seconds := float(headers.get(name, "")) / per_second):
                return max(seconds, 0)
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(date.timestamp() - time.time(), 0)
    return None
