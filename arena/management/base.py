"""What Pairena's commands share."""

import argparse
import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TextIO

from django.core.management.base import BaseCommand, CommandParser
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from arena.errors import UserError
from arena.formats.boards import BOARD_FORMATS, write_board
from arena.formats.encoding import detect_encoding
from arena.formats.mapping import parse_column_map
from arena.formats.options import DATE_ORDERS, DECIMAL_MARKS, parse_winners
from arena.formats.row import storable
from arena.formats.writer import file_chunks, write_rows
from arena.site.database import prepare_database
from ratings.board import CLUSTER_CHOICES, Board
from ratings.strengths import TIE_MODELS

_DJANGO_OPTIONS = {
    "version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color",
}  # fmt: skip


class Command(BaseCommand):
    requires_system_checks = []
    needs_database = True

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        for action in parser._actions:
            if action.dest in _DJANGO_OPTIONS:
                action.help = argparse.SUPPRESS
        return parser

    def execute(self, *arguments: Any, **options: Any) -> Any:
        if self.needs_database:
            prepare_database()
        return super().execute(*arguments, **options)

    @property
    def output(self) -> TextIO:
        """Standard output as UTF-8, with line ends left as they are written."""
        stream: TextIO = self.stdout._out
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", newline="")
        return stream

    def tell(self, message: str) -> None:
        """Progress and warnings go to standard error, uncoloured."""
        self.stderr.write(message, style_func=str)

    def write_table(
        self, columns: Sequence[str], rows: Any, format: str, path: Path | None
    ) -> None:
        """To a file, or else to standard output."""
        # If the reader goes away, the rows' cursor must close before the database does.
        with closing(rows):
            if path:
                try:
                    with path.open("wb") as file:
                        file.writelines(file_chunks(format, columns, rows, mark=True))
                except OSError as error:
                    raise UserError(f"Cannot write {path}: {error.strerror}.") from None
            elif format != "parquet":
                write_rows(self.output, format, columns, rows)
            elif self.output.isatty() or not hasattr(self.output, "buffer"):
                raise UserError("Parquet is not text. Give --output FILE, or redirect it.")
            else:
                self.output.buffer.writelines(file_chunks(format, columns, rows))

    def print_board(self, board: Board, format: str) -> None:
        write_board(board, format, self.output)
        for warning in board.warnings:
            self.tell(f"Note: {warning}")


def add_board_format(parser: CommandParser) -> None:
    parser.add_argument("--format", choices=BOARD_FORMATS, default="table")


def add_board_options(parser: CommandParser) -> None:
    parser.add_argument("--source", help="one source, as in judge:NAME; default: people's votes")
    parser.add_argument("--category", help="only votes on prompts of this category")
    parser.add_argument("--since", metavar="DAY", help="only votes from this day on, in UTC")
    parser.add_argument("--until", metavar="DAY", help="only votes up to the end of this day")
    add_rating_options(parser)


def add_rating_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--cluster",
        choices=CLUSTER_CHOICES,
        default="auto",
        help="what to resample; auto takes prompts and voters, where the votes name them",
    )
    parser.add_argument(
        "--style", action="store_true", help="hold length, headers, lists, bold and side equal"
    )
    parser.add_argument(
        "--ties",
        choices=TIE_MODELS,
        default="half",
        help="half a win each, or Davidson's model, which also predicts the tie rate",
    )


def add_column_map(parser: CommandParser) -> None:
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help="read a field from a column with another name; may be repeated",
    )


def add_reading_options(parser: CommandParser) -> None:
    add_column_map(parser)
    parser.add_argument("--skip-bad-rows", action="store_true", help="go on without them")
    group = parser.add_argument_group("for files that leave something open")
    group.add_argument(
        "--winner",
        action="append",
        default=[],
        metavar="LABEL=OUTCOME",
        help="what a label in the winner column means, as in 0=model_a; may be repeated",
    )
    group.add_argument("--dates", choices=DATE_ORDERS, default="", help="how to read 01/02/2025")
    group.add_argument("--decimal", choices=DECIMAL_MARKS, default="", help="how to read 1,234")
    group.add_argument("--encoding", default="", metavar="NAME", help="such as cp1251 or gbk")
    group.add_argument(
        "--baseline", default="", metavar="MODEL", help="for Arena-Hard judgments that name none"
    )


def reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """What `add_reading_options` read, as arguments of ReadOptions."""
    return {
        "columns": parse_column_map(options["map"]),
        "winners": parse_winners(options["winner"]),
        **{name: options[name] for name in ("dates", "decimal", "encoding", "baseline")},
    }


def read_text(path: Path) -> str:
    try:
        return path.read_text(detect_encoding(path))
    except (OSError, UnicodeError, UserError) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None


def named(paths: Sequence[Path]) -> list[tuple[Path, str]]:
    """Each with its name, and with its folder's where two names are the same."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
    counts = Counter(path.name for path in set(whole))
    labels = (
        path.name if counts[path.name] == 1 else f"{path.parent.name}/{path.name}" for path in whole
    )
    return [(path, storable(label) or "/") for path, label in zip(paths, labels, strict=True)]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int | None], None]]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )
