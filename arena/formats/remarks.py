"""What there is to say about a file's rows, gathered by kind."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from arena.formats.questions import FileQuestion
from arena.formats.reading import RowListener
from arena.formats.row import BadRow

ROWS_LISTED = 10
# A file may make each remark different, by what the remark quotes.
MOST_REMARKS = 50
_BAD_ROW = "Bad row, left out"


@dataclass(kw_only=True)
class RowRemarks(RowListener):
    skip_bad_rows: bool = False
    questions: dict[str, FileQuestion] | None = None  # by sentence; with None, the first is raised
    advice: list[str] = field(default_factory=list)  # about the file as a whole
    assumed: dict[str, str] = field(default_factory=dict)
    skipped: int = 0
    refused: int = 0
    refusals: list[BadRow] = field(default_factory=list)  # the first few
    _rows: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _counts: Counter[str] = field(default_factory=Counter)
    _left_out: set[str] = field(default_factory=set)

    def refuse(self, error: BadRow) -> None:
        if not self.skip_bad_rows:
            raise error
        self.refused += 1
        if len(self.refusals) < ROWS_LISTED:
            self.refusals.append(error)

    def ask(self, question: FileQuestion) -> None:
        if self.questions is None or len(self.questions) >= MOST_REMARKS:
            raise question
        self.questions.setdefault(question.sentence, question)

    def skip(self, reason: str, row: int) -> None:
        self.skipped += 1
        self._left_out.add(f"{reason}, skipped")
        self.note(f"{reason}, skipped", row)

    def discount(self, reason: str, row: int) -> None:
        self._left_out.add(f"{reason}, not counted")
        self.note(f"{reason}, not counted", row)

    def note(self, remark: str, rows: int | str) -> None:
        if remark in self._counts or len(self._counts) < MOST_REMARKS:
            self._counts[remark] += 1
            if len(self._rows[remark]) < ROWS_LISTED:
                self._rows[remark].append(str(rows))

    def advise(self, advice: str) -> None:
        if advice not in self.advice:
            self.advice.append(advice)

    def assume(self, field: str, value: str) -> None:
        self.assumed[field] = value

    def notes(self) -> list[str]:
        return [*self.advice, *map(self._remark, self._rows)]

    def about_counting(self) -> list[str]:
        """Only what bears on a board."""
        skips = [self._remark(remark) for remark in self._rows if remark in self._left_out]
        if not self.refused:
            return [*self.advice, *skips]
        rows = [str(error.row) for error in self.refusals]
        return [*self.advice, *skips, _with_rows(_BAD_ROW, rows, self.refused)]

    def _remark(self, remark: str) -> str:
        return _with_rows(remark, self._rows[remark], self._counts[remark])


def _with_rows(remark: str, listed: list[str], count: int) -> str:
    more = f" and {count - len(listed):,} more" if count > len(listed) else ""
    rows = list(dict.fromkeys(listed))
    noun = "row" if len(rows) == 1 and rows[0].isdigit() and not more else "rows"
    return f"{remark}: {noun} {', '.join(rows)}{more}."
