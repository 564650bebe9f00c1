"""How long `pairena load` takes for simulated votes, beside the database's own bulk import.

    python -m benchmarks.loading [--votes N] [--database-url URL]

The baseline puts the rows that the load stored into the same table, emptied, with the same
indexes and in one transaction: COPY on PostgreSQL, and on SQLite INSERT … SELECT from an unindexed
copy, with the cache that a load has. A PostgreSQL server gets a database that is then dropped.
"""

import argparse
import csv
import os
import sqlite3
import statistics
import subprocess
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psycopg

from benchmarks.workload import VOTES, WORLD, named_columns
from tests.support.installation import Installation
from tests.support.voters import Tally, battle_and_vote, crowd

VOTERS = 5
CACHE_KB = 96 * 1024


def write_votes(path: Path, votes: int) -> Path:
    columns = named_columns(WORLD, votes)
    with path.open("w", newline="") as file:
        csv.writer(file).writerow(columns)
        csv.writer(file).writerows(zip(*columns.values(), strict=True))
    return path


@contextmanager
def fresh_site(server_url: str) -> Iterator[Installation]:
    with TemporaryDirectory() as folder:
        site = Installation(Path(folder), {"ARENA_VOTES_PER_MINUTE": "0"})
        if not server_url:
            yield site
            return
        name = f"pairena_benchmark_{uuid.uuid4().hex}"
        site.settings["DATABASE_URL"] = f"{server_url.rpartition('/')[0]}/{name}"
        with psycopg.connect(server_url, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name}")
            try:
                yield site
            finally:
                server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def measured_load(site: Installation, file: Path, slug: str = "big") -> tuple[float, float]:
    """Seconds and peak megabytes for the whole command, in tables that are already made."""
    make_tables(site)
    return timed_load(site, file, slug)


def make_tables(site: Installation) -> None:
    site.attempt("undo", "--list", "--arena", "big")


def timed_load(site: Installation, file: Path, slug: str = "big") -> tuple[float, float]:
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(
        [*site.command, "load", str(file), "--arena", slug],
        env=site.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
    ) as process:  # fmt: skip
        # Not from wait4, whose figure starts at the size of this process.
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, int([*status.partition("VmHWM:")[2].split(), "0"][0]) / 1024)
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError("The load failed.")
    return time.perf_counter() - start, peak


def sqlite_import(site: Installation) -> float:
    with closing(sqlite3.connect(site.home / "arena.sqlite3", isolation_level=None)) as database:
        database.executescript(
            "CREATE TABLE staged AS SELECT * FROM arena_vote; DELETE FROM arena_vote; VACUUM;"
            f"PRAGMA wal_checkpoint(TRUNCATE); PRAGMA cache_size = -{CACHE_KB}"
        )
        os.sync()
        start = time.perf_counter()
        database.execute("INSERT INTO arena_vote SELECT * FROM staged")
        return time.perf_counter() - start


def postgresql_import(site: Installation) -> float:
    url = site.settings["DATABASE_URL"]
    with psycopg.connect(url, autocommit=True) as database, TemporaryFile() as rows:
        with database.cursor().copy("COPY arena_vote TO STDOUT") as copy:
            rows.writelines(copy)
        database.execute("TRUNCATE arena_vote CASCADE")
        database.execute("CHECKPOINT")
        rows.seek(0)
        start = time.perf_counter()
        with database.cursor().copy("COPY arena_vote FROM STDIN") as copy:
            while block := rows.read(1 << 20):
                copy.write(block)
        return time.perf_counter() - start


def vote_during_load(site: Installation, file: Path) -> None:
    total = Tally()
    with site.serve("--demo") as server, ThreadPoolExecutor(1) as pool:
        load = pool.submit(measured_load, site, file, "demo")
        while not load.done():
            tally = crowd(server.url, "demo", VOTERS, 3, battle_and_vote)
            total.errors += tally.errors
            total.vote_seconds += tally.vote_seconds
    waits = total.vote_seconds
    print(
        f"Into an arena where {VOTERS} voters never pause: {load.result()[0]:.1f} s. "
        f"{len(waits):,} votes, {len(total.errors)} errors; a vote waited a median of "
        f"{statistics.median(waits):.2f} s, and at most {max(waits):.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=VOTES)
    parser.add_argument("--database-url", default="", help="of a PostgreSQL server")
    parser.add_argument("--no-voters", action="store_true")
    options = parser.parse_args()
    url, votes = options.database_url, options.votes
    with TemporaryDirectory() as folder:
        small, large = (write_votes(Path(folder, f"{n}.csv"), n) for n in (votes // 10, votes))
        with fresh_site(url) as site:
            few_seconds, few_peak = measured_load(site, small)
        with fresh_site(url) as site:
            seconds, peak = measured_load(site, large)
            again_seconds, again_peak = measured_load(site, large)
            baseline = postgresql_import(site) if url else sqlite_import(site)
        print(f"{votes // 10:,} votes: {few_seconds:.1f} s, {few_peak:.0f} MB")
        print(f"{votes:,} votes: {seconds:.1f} s, {peak:.0f} MB")
        print(f"The same file again: {again_seconds:.1f} s, {again_peak:.0f} MB")
        print(f"Bulk import: {baseline:.1f} s. The load takes {seconds / baseline:.1f} times that")
        print(
            f"Ten times the file: {seconds / few_seconds:.1f} times the time, "
            f"{peak / few_peak:.2f} times the memory",
            flush=True,
        )
        if not options.no_voters:
            with fresh_site(url) as site:
                vote_during_load(site, large)


if __name__ == "__main__":
    main()
