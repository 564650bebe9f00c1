"""Giving memory back after a rush of live battles."""

import ctypes
import gc
from contextlib import suppress

RUSH_BATTLES = 10
QUIET_SWEEPS = 3


class MemoryReturner:
    def __init__(self) -> None:
        self._had_rush, self._quiet_sweeps = False, 0

    def observe(self, battles: int) -> None:
        self._had_rush |= battles >= RUSH_BATTLES
        self._quiet_sweeps = 0 if battles else self._quiet_sweeps + 1
        if self._had_rush and self._quiet_sweeps >= QUIET_SWEEPS:
            self._had_rush = False
            gc.collect()
            with suppress(AttributeError, OSError, TypeError):  # only glibc has it, or needs it
                ctypes.CDLL(None).malloc_trim(0)
