"""Opening a text file in the encoding it was saved with."""

import codecs
from pathlib import Path

from arena.errors import UserError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BINARY = {
    b"PK\x03\x04": "a zip or Excel file",
    b"\xd0\xcf\x11\xe0": "an Excel file",
    b"\x1f\x8b": "a gzip file",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
}
_BLOCK = 1 << 20


def detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4096)
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    for mark, kind in _BINARY.items():
        if start.startswith(mark):
            raise UserError(f"this is {kind}. Save or unpack it as CSV or JSON Lines.")
    if start.count(0) > len(start) / 4:
        return "utf-16-be" if start[0::2].count(0) > start[1::2].count(0) else "utf-16-le"
    return _utf_8_or_windows(path)


def _utf_8_or_windows(path: Path) -> str:
    """Windows-1252 only if nothing looks like UTF-8, since a mix cannot be read either way."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    lines, broken_line, broken, wide = 1, None, 0, 0
    with path.open("rb") as file:
        while True:
            block = file.read(_BLOCK)
            text = decoder.decode(block, final=not block)
            valid = text.encode("utf-8", "ignore").decode()
            if len(valid) < len(text) and broken_line is None:
                first = next(at for at, char in enumerate(text) if "\udc80" <= char <= "\udcff")
                broken_line = lines + text.count("\n", 0, first)
            broken += len(text) - len(valid)
            wide += len(valid) - len(valid.encode("ascii", "ignore"))
            lines += block.count(b"\n")
            if not block:
                break
    if not broken:
        return "utf-8"
    # Windows text forms a valid UTF-8 sequence only by rare accident.
    if wide * 20 <= broken:
        return "cp1252"
    raise UserError(
        f"line {broken_line} is not UTF-8, though other lines are. Save the whole file as UTF-8."
    )
