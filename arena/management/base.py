"""What Pairena's commands share."""

import argparse
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from django.core.management.base import BaseCommand, CommandParser
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from arena.formats.boards import BOARD_FORMATS, write_board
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

    def print_board(self, board: Board, format: str) -> None:
        write_board(board, format, self.output)
        for warning in board.warnings:
            self.tell(f"Note: {warning}")


def add_board_format(parser: CommandParser) -> None:
    parser.add_argument("--format", choices=BOARD_FORMATS, default="table")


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
