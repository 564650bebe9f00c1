"""Results as a terminal and a notebook show them."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

Columns = Mapping[str, Sequence[Any]]
MOST_ROWS = 100


def text_table(columns: Columns, remarks: Sequence[str]) -> str:
    rows, notes = _cells(columns, remarks)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        for name, *figures in rows
    ]
    return "\n".join([*lines, *notes])


def html_table(columns: Columns, remarks: Sequence[str]) -> str:
    (header, *rows), notes = _cells(columns, remarks)

    def line(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line(row, "td") for row in rows)
    below = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>{below}"


def _cells(columns: Columns, remarks: Sequence[str]) -> tuple[list[list[str]], list[str]]:
    rows = list(zip(*columns.values(), strict=True))
    shown = [
        [str(name), *(f"{one:.1f}" if isinstance(one, float) else str(one) for one in figures)]
        for name, *figures in rows[:MOST_ROWS]
    ]
    more = [f"… and {len(rows) - MOST_ROWS:,} more models."] if len(rows) > MOST_ROWS else []
    return [list(columns), *shown], [*more, *remarks]
