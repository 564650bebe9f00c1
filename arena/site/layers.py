import time

from channels.layers import InMemoryChannelLayer

CLEANING_SECONDS = 5


class MemoryLayer(InMemoryChannelLayer):
    """Channels' own looks through every socket for expired messages, on each message."""

    _cleaned_at = 0.0

    def _clean_expired(self) -> None:
        if time.monotonic() > self._cleaned_at + CLEANING_SECONDS:
            self._cleaned_at = time.monotonic()
            super()._clean_expired()  # type: ignore[misc]
