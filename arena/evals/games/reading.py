"""Reading the files that hold an eval's samples."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from arena.formats.encoding import detect_encoding, open_text
from arena.formats.json_stream import InvalidJson, JsonStream
from arena.formats.limits import Limit, RowLimits
from arena.formats.row import BadRow
from arena.text.printable import as_stored
from arena.util.errors import BadFile, UserError

EVAL_FILE_SIZE = Limit("ARENA_MAX_EVAL_FILE_MB", 256, "the file")
_LFS_POINTER = b"version https://git-lfs"


class WrittenFloat(float):
    """Remembers how it was written, as an ideal of 1.50 is not the text 1.5."""

    written = ""


def _written_float(text: str) -> WrittenFloat:
    number = WrittenFloat(text)
    number.written = text
    return number


_DECODER = json.JSONDecoder(strict=False, parse_float=_written_float)


def check_file(path: Path) -> None:
    """Refuses what is not there, is too large or only stands for the data."""
    try:
        if not path.is_file():
            problem = "this is not a file." if path.exists() else "there is no such file."
            raise UserError(f"{problem} Check the path.")
        EVAL_FILE_SIZE.check(path.stat().st_size)
        with path.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise UserError(
                    "this is a Git LFS pointer, not the data. Run `git lfs pull` in its repository."
                )
    except OSError as error:
        raise BadFile(str(path), f"this cannot be read: {error.strerror}.") from None
    except UserError as error:
        raise BadFile(str(path), str(error)) from None


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """As text. A UserError from within gets the file's name, and a BadRow its row too."""
    check_file(path)
    try:
        with open_text(path, detect_encoding(path), newline=None) as file:
            yield file
    except BadFile:
        raise
    except UserError as error:
        row = error.row if isinstance(error, BadRow) else None
        raise BadFile(str(path), str(error), row) from None


def json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line, or with its place if they are in a list. There is at least one."""
    limits, is_empty = RowLimits(), True
    with opened(path) as file:
        for number, value in _values(file.read()):
            if not isinstance(value, dict):
                raise BadRow(number, "each row must be a JSON object, in { and }.")
            if refusal := limits.broken_by(value):
                raise BadRow(number, refusal)
            is_empty = False
            yield number, as_stored(value)
        if is_empty:
            raise UserError("there are no rows. Write one JSON object on each line.")


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Read JSON Lines, indented objects, a list, or a list under "data" as Hi-ToM has it."""
    stream = JsonStream(text, _DECODER)
    line_counted_to, is_first = 0, True
    while stream.peek():
        stream.number += text.count("\n", line_counted_to, stream.position)
        line_counted_to = stream.position
        try:
            value = stream.value()
        except InvalidJson as error:
            problem = f"this is not valid JSON ({error.fault}). Write one JSON object on each line."
            raise BadRow(error.row, problem) from None
        except ValueError:
            raise BadRow(stream.number, "a number has too many digits. Put it in quotes.") from None
        rows = value["data"] if isinstance(value, dict) and list(value) == ["data"] else value
        if isinstance(rows, list) and is_first and not stream.peek():
            yield from enumerate(rows, start=1)
        else:
            yield stream.number, value
        is_first = False
