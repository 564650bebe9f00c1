"""Loading a file again that an earlier version stored as plain texts, which must add nothing."""

import numpy as np

from arena.arenas.models.arenas import Arena
from arena.arenas.models.loads import Load
from arena.formats.reader import DataFile
from arena.formats.records import FileKind, Record, VoteRecord
from arena.formats.vote_batch import VoteBatch
from arena.imports.report import ImportReport
from arena.imports.writers.names import Names
from arena.imports.writers.text_only_rows import RECORD_TYPES, FileRows, Place, is_plain, place_of
from ratings.arrays import Ints


class TextOnlyLoads:
    """An arena's loads from before prompts and answers were messages."""

    def __init__(self, arena: Arena, names: Names) -> None:
        self._names = names
        self._loads = {load.pk: load for load in arena.loads.filter(is_text_only=True)}
        self._found: dict[DataFile, dict[Place, Load]] = {}

    def holder(self, file: DataFile, record: Record) -> Load | None:
        """Return the load that stored less of this record than it has. That is never a vote."""
        if not self._loads or isinstance(record, VoteRecord):
            return None
        if file not in self._found:
            if is_plain(record) and not self._namesake(file):
                return None
            self._found[file] = self._recognise(file)
        return self._found[file].get(place_of(record))

    def leave_out(
        self, file: DataFile, records: list[Record], report: ImportReport
    ) -> list[Record]:
        """Return the records that no such load holds, and report the others."""
        if not self._loads:
            return records
        kept = []
        for record in records:
            load = self.holder(file, record)
            if load is None:
                kept.append(record)
            elif type(record) is RECORD_TYPES[file.kind]:
                report.existing += 1
                report.relies_on.add(load.pk)
                report.note(_note_about(load), record.row)
        return kept

    def note_votes(self, batch: VoteBatch, loads: Ints, report: ImportReport) -> None:
        """Say so where the load that has a vote stored less of it."""
        places = np.flatnonzero(np.isin(loads, list(self._loads)))
        for vote, load in zip(batch.take(places).records(), loads[places].tolist(), strict=True):
            if not is_plain(vote):
                report.note(_note_about(self._loads[load]), vote.row)

    def warnings(self, file: DataFile, report: ImportReport) -> list[str]:
        """Say so if the rows that were just added may be stored twice."""
        namesake = self._namesake(file)
        if namesake is None or file.kind == FileKind.VOTES or report.existing or not report.added:
            return []
        return [
            f"An earlier version of Pairena loaded another {namesake.file_name}, and kept only "
            f"its questions and replies. If this file replaces that one, undo load "
            f"{namesake.job_id}."
        ]

    def _namesake(self, file: DataFile) -> Load | None:
        named = (load for load in self._loads.values() if load.file_name == file.name[-255:])
        return next((load for load in named if load.kind == file.kind), None)

    def _recognise(self, file: DataFile) -> dict[Place, Load]:
        loads = [load for _, load in sorted(self._loads.items()) if load.kind == file.kind]
        if not loads or file.kind not in RECORD_TYPES:
            return {}
        rows = FileRows(file, self._names.models)
        found: dict[Place, Load] = {}
        for load in loads:
            for place in rows.cut_down_by(load):
                found.setdefault(place, load)
        return found


def _note_about(load: Load) -> str:
    return (
        "An earlier version of Pairena stored this without its system prompt, history, documents "
        f"or tool calls. To get them, undo this load and load {load.job_id}, then load the file "
        "again"
    )
