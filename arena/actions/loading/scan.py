"""A pass over a file that counts its records and finds its first fault, and writes nothing."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from arena.actions.jobs import Lease
from arena.formats.reader import DataFile
from arena.formats.records import VoteRecord

REPORT_EVERY = 5000


@dataclass(frozen=True)
class Scan:
    file: DataFile
    rows: int
    digest: str
    beginnings: set[str]  # the digests of its first rows, at the lengths of other files


def scan(file: DataFile, lengths: Iterable[int], lease: Lease) -> Scan:
    running, rows, beginnings, checkpoints = hashlib.sha256(), 0, set(), set(lengths)
    lease.report(f"Checking {file.name}", 0)
    for rows, record in enumerate(file.records(), start=1):
        running.update((record.digest if isinstance(record, VoteRecord) else repr(record)).encode())
        if rows in checkpoints:
            beginnings.add(running.hexdigest())
        if rows % REPORT_EVERY == 0:
            lease.report(f"Checking {file.name}", rows)
    return Scan(file, rows, running.hexdigest(), beginnings)
