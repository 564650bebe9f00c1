"""What a load tells its user."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from arena.formats.records import FileKind

ROWS_LISTED = 10


@dataclass
class Report:
    file: str
    kind: FileKind
    added: int = 0
    existing: int = 0
    new_models: int = 0
    new_prompts: set[int] = field(default_factory=set)
    seen_prompts: set[int] = field(default_factory=set)
    source: str = ""
    advice: list[str] = field(default_factory=list)  # about the file as a whole
    _notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))

    def note(self, remark: str, rows: int | str) -> None:
        self._counts[remark] += 1
        if len(self._notes[remark]) < ROWS_LISTED:
            self._notes[remark].append(str(rows))

    def as_dict(self) -> dict[str, Any]:
        matched = len(self.seen_prompts - self.new_prompts)
        return {
            "file": self.file,
            "kind": self.kind,
            "added": self.added,
            "existing": self.existing,
            "new_models": self.new_models,
            "new_prompts": len(self.new_prompts),
            "matched_prompts": matched,
            "source": self.source,
            "summary": self._summary(matched),
            "notes": [*self.advice, *map(self._remark, self._notes)],
        }

    def _summary(self, matched: int) -> str:
        parts = [f"{_count(self.added, self.kind.removesuffix('s'))} added"]
        if self.existing:
            parts.append(f"{self.existing:,} already there")
        if self.new_models:
            parts.append(_count(self.new_models, "new model"))
        if self.kind != FileKind.PROMPTS and self.seen_prompts:
            parts.append(f"{_count(matched, 'prompt')} matched, {len(self.new_prompts):,} new")
        if self.source:
            parts.append(f"source {self.source}")
        return "; ".join(parts) + "."

    def _remark(self, remark: str) -> str:
        listed, count = self._notes[remark], self._counts[remark]
        more = f" and {count - len(listed):,} more" if count > len(listed) else ""
        rows = "row" if count == 1 and listed[0].isdigit() else "rows"
        return f"{remark}: {rows} {', '.join(listed)}{more}."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
