"""Telling when a file of votes is one that was loaded before, or that file grown."""

import hashlib
from tempfile import TemporaryFile
from typing import IO

from arena.actions.jobs import Lease
from arena.formats.limits import MEGABYTE
from arena.formats.reader import DataFile
from arena.formats.reading import Lenient
from arena.formats.records import VoteRecord
from arena.models import Load

REPORT_EVERY = 20_000
_DIGEST_LENGTH = 32


def earlier_version(file: DataFile, loads: list[Load], lease: Lease) -> Load | None:
    """The longest of the loads whose votes this file starts with; or ends with, as some logs put
    the newest first. That needs times or ids, for bare votes can agree by chance."""
    if not loads:
        return None
    longest, rows, is_dated = max(load.rows for load in loads), 0, True
    with TemporaryFile() as digests:
        for vote in file.records(Lenient()):
            assert isinstance(vote, VoteRecord)
            is_dated = is_dated and bool(vote.time or vote.vote_id)
            if rows == longest and not is_dated:
                break
            if rows % REPORT_EVERY == 0:
                lease.report(f"Comparing {file.name} with earlier loads", rows)
            digests.write(vote.digest.encode())
            rows += 1
        lengths = {load.rows for load in loads if 0 < load.rows <= rows}
        parts = {(0, length) for length in lengths}
        parts |= {(rows - length, length) for length in lengths if is_dated}
        found = {_digest(digests, *part) for part in parts}
    matching = (load for load in loads if load.digest in found)
    return max(matching, key=lambda load: (load.rows, load.pk), default=None)


def _digest(digests: IO[bytes], first: int, rows: int) -> str:
    running, left = hashlib.sha256(), rows * _DIGEST_LENGTH
    digests.seek(first * _DIGEST_LENGTH)
    while block := digests.read(min(left, MEGABYTE)):
        running.update(block)
        left -= len(block)
    return running.hexdigest()
