"""Loading files into an arena: all of them, or nothing."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from arena.actions.arenas import contents_changed
from arena.actions.boards import open_board
from arena.actions.jobs import JobStopped, Lease, Watcher, cancel_job, claim, create_job
from arena.actions.loading.answers import AnswerWriter
from arena.actions.loading.names import Names
from arena.actions.loading.prompts import PromptIndex
from arena.actions.loading.report import Report
from arena.actions.loading.scan import Scan, scan
from arena.actions.loading.sources import SourceChooser
from arena.actions.loading.votes import VoteWriter
from arena.errors import UserError
from arena.formats.reader import DataFile, ReadOptions, check_mapping_used
from arena.formats.records import (
    MAIN_BOARD_KINDS,
    MAX_NAME_LENGTH,
    FileKind,
    PromptRecord,
    SourceKind,
)
from arena.models import Answer, Arena, Contestant, Job, Load, Prompt, Source, Vote, Voter

# Small enough that no vote waits long for the write lock.
BATCH_SIZE = 500
WAIT_SECONDS = 0.5


@dataclass(frozen=True)
class LoadRequest:
    files: Sequence[tuple[str, str]]  # each file's path, and the name its user knows it by
    columns: dict[str, str] = field(default_factory=dict)
    model: str = ""
    prompt_set: str = ""
    source: str = ""
    dry_run: bool = False

    def __post_init__(self) -> None:
        for name in (self.model, self.prompt_set, self.source):
            if len(name) > MAX_NAME_LENGTH or not name.isprintable():
                raise UserError(f"A name must be one line of at most {MAX_NAME_LENGTH} characters.")

    @property
    def title(self) -> str:
        return ", ".join(name for _, name in self.files)

    def open_files(self) -> list[DataFile]:
        options = ReadOptions(self.columns, self.model, self.prompt_set)
        files = [DataFile(Path(path), options, name) for path, name in self.files]
        check_mapping_used(files, options)
        return sorted(files, key=lambda file: list(FileKind).index(file.kind))


def load_now(
    arena: Arena, request: LoadRequest, watcher: Watcher | None = None
) -> list[dict[str, Any]]:
    """Run a load in this process, after any that is under way. Returns a report per file."""
    job = create_job(arena, Job.Kind.LOAD, request.title, asdict(request), attended=True)
    try:
        while (lease := claim(job.pk, watcher)) is None:
            job.refresh_from_db()
            if not job.is_active:
                raise JobStopped
            if watcher:
                watcher("Waiting for another load", 0, None)
            time.sleep(WAIT_SECONDS)
        reports = run_load(lease)
        arena.refresh_from_db()
        return reports
    finally:
        cancel_job(job)


def run_load(lease: Lease) -> list[dict[str, Any]]:
    """Safe to run again after a crash: it first clears whatever an earlier try left hidden."""
    arena, request = lease.job.arena, LoadRequest(**lease.job.arguments)
    loader = None
    try:
        _discard(arena.loads.all(), lease)
        loader = _Loader(arena, request, lease)
        reports = loader.write()
        if request.dry_run:
            _discard(lease.job.loads.all(), lease)
            lease.finish({"files": reports, "dry_run": True})
        else:
            loader.publish(reports)
        return reports
    except BaseException as error:
        try:
            _discard(Load.objects.filter(pk__in=loader.loads if loader else []))
        finally:
            lease.fail(error)
        raise


class _Loader:
    def __init__(self, arena: Arena, request: LoadRequest, lease: Lease) -> None:
        self._arena, self._request, self._lease = arena, request, lease
        self._prompts, self._names = PromptIndex(arena), Names(arena)
        self.loads: list[int] = []

    def write(self) -> list[dict[str, Any]]:
        scans = self._scan()
        done, total, reports = 0, sum(one.rows for one in scans), []
        for one in scans:
            report = Report(one.file.name, one.file.kind, advice=one.file.advice())
            write = self._writer(one, report)
            for batch in _batches(one.file.records()):
                self._lease.report(f"Loading {one.file.name}", done, total)
                with one.file.naming_errors():
                    write(batch)
                done += len(batch)
            if report.kind == FileKind.VOTES and report.added:
                report.advice += self._twin_warnings(one)
            reports.append(report.as_dict())
        self._lease.report("Finishing", done, total)
        return reports

    @transaction.atomic
    def publish(self, reports: list[dict[str, Any]]) -> None:
        self._lease.finish({"files": reports, "dry_run": False})
        self._prompts.save_completions()
        Load.objects.filter(pk__in=self.loads).update(is_visible=True)
        sources = self._arena.sources
        for source in sources.exclude(kind__in=MAIN_BOARD_KINDS):
            open_board(source)
        if sources.filter(kind=SourceKind.SIMULATED).exists():
            Arena.objects.filter(pk=self._arena.pk).update(is_simulated=True)
        contents_changed(self._arena)

    def _scan(self) -> list[Scan]:
        lengths = set(self._arena.loads.values_list("rows", flat=True))
        scans: list[Scan] = []
        for file in self._request.open_files():
            scans.append(scan(file, lengths | {one.rows for one in scans}, self._lease))
        return scans

    def _earlier_source(self, scanned: Scan) -> Source | None:
        """Where the votes went when this file, or the start of it, was loaded before."""
        loads = self._arena.loads.filter(digest__in=scanned.beginnings).exclude(default_source=None)
        longest = loads.order_by("rows", "pk").last()
        return longest.default_source if longest else None

    def _twin_warnings(self, scanned: Scan) -> list[str]:
        """Say so if the votes just added may already count under another source."""
        load = Load.objects.get(pk=self.loads[-1])
        alike = Q(file_name=load.file_name) | Q(digest__in=scanned.beginnings)
        twins = self._arena.loads.filter(alike).exclude(default_source=None)
        twin = twins.exclude(default_source=load.default_source).order_by("pk").last()
        if twin is None or load.default_source is None:
            return []
        return [
            f"{twin.file_name} was loaded before, as {twin.default_source}. "
            "Any vote that is in both files is now stored twice."
        ]

    def _writer(self, scanned: Scan, report: Report) -> Callable[[Sequence[Any]], None]:
        file = scanned.file
        load = Load.objects.create(
            arena=self._arena,
            job=self._lease.job,
            file_name=file.name[-255:],
            kind=file.kind,
            rows=scanned.rows,
            digest=scanned.digest,
        )
        self.loads.append(load.pk)
        if file.kind == FileKind.VOTES:
            sources = SourceChooser(load, self._request.source, self._earlier_source(scanned))
            return VoteWriter(load, report, self._prompts, self._names, sources).write
        if file.kind == FileKind.ANSWERS:
            return AnswerWriter(load, report, self._prompts, self._names).write

        def write_prompts(records: Sequence[PromptRecord]) -> None:
            before = len(report.new_prompts)
            self._prompts.resolve(load, report, [(one.row, one.prompt) for one in records])
            report.added = len(report.new_prompts)
            report.existing += len(records) - (report.added - before)

        return write_prompts


def _batches(records: Iterator[Any]) -> Iterator[list[Any]]:
    while batch := list(islice(records, BATCH_SIZE)):
        yield batch


def _discard(loads: QuerySet[Load], lease: Lease | None = None) -> None:
    """Delete the hidden ones among these loads, and their rows, a batch at a time."""
    if not (hidden := list(loads.filter(is_visible=False).values_list("pk", flat=True))):
        return
    for table in (Vote, Answer, Prompt, Contestant, Voter, Source):
        rows = table.objects.filter(load__in=hidden)
        while batch := list(rows.values_list("pk", flat=True)[:BATCH_SIZE]):
            table.objects.filter(pk__in=batch).delete()
            if lease:
                lease.report("Clearing up", 0)
    Load.objects.filter(pk__in=hidden).delete()
