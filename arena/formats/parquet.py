"""Parquet, in and out."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import IO, Any

from arena.formats.limits import CELL_SIZE, MEGABYTE, ROW_SIZE, UNPACKED_SIZE, Allowance, RowLimits
from arena.formats.reading import FileReading
from arena.formats.row import BadRow, Row
from arena.messages.json_spelling import Numeral
from arena.util.batches import Outbox, batches
from arena.util.errors import UserError
from arena.util.names import column_key

MARK = b"PAR1"
_BATCH_BYTES = 64 * MEGABYTE
_BATCH_ROWS = 4096
_GROUP_ROWS, _GROUP_CHARACTERS = 50_000, 32 * MEGABYTE
# Columns whose names end so hold JSON text, as their objects have no one shape.
_JSON_COLUMNS = ("_messages", "_opening")


def read_parquet(file: IO[bytes], size: int, reading: FileReading) -> Iterator[Row]:
    import pyarrow.parquet  # here, as few commands need it

    limits, number, unpacked = RowLimits(), 0, 0
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=MEGABYTE, pre_buffer=False)
        header, batch_rows = table.schema_arrow.names, _batch_rows(table.metadata, size)
        keys = list(map(column_key, header))
        reading.progress = lambda: number / max(table.metadata.num_rows, 1)
        small = table.iter_batches(batch_rows, use_threads=False)
        for parts in batches(small, _BATCH_ROWS // batch_rows, MEGABYTE, _size):
            batch = pyarrow.Table.from_batches(parts).combine_chunks()
            UNPACKED_SIZE.check(unpacked := unpacked + (batch_size := batch.nbytes))
            if batch_size > limits.row * len(batch):
                raise BadRow(number + 1, ROW_SIZE.refusal)
            if batch_size > limits.cell and (place := _overlong(batch, limits.cell)) is not None:
                raise BadRow(number + place + 1, CELL_SIZE.refusal)
            is_suspect = batch_size > limits.cell or any(
                column.type.num_fields for column in batch.columns
            )
            for values in zip(*map(_cells, batch.columns), strict=True):
                number += 1
                if is_suspect and (refusal := limits.broken_by(list(values))):
                    reading.listener.refuse(BadRow(number, refusal))
                elif any(values):
                    cells = dict(zip(keys, values, strict=True))
                    yield Row(number, cells, reading, header, values, batch_size // len(batch))
    except MemoryError:
        raise
    except (pyarrow.ArrowException, OSError, OverflowError, ValueError) as error:
        cause = str(error).partition("\n")[0][:100]
        raise UserError(f"this Parquet file is damaged ({cause}). Write it again.") from None


def _batch_rows(metadata: Any, size: int) -> int:
    """Few enough to fit in memory even if every row repeats one huge value."""
    # Not by column: asked for a damaged column's details, Arrow ends the whole process.
    sizes = [metadata.row_group(place).total_byte_size for place in range(metadata.num_row_groups)]
    Allowance(size).spend(max(sum(sizes), metadata.num_rows * metadata.num_columns))
    return min(max(_BATCH_BYTES // max([1, *sizes]), 8), _BATCH_ROWS)


def _size(batch: Any) -> int:
    return int(batch.get_total_buffer_size())


def _overlong(batch: Any, most: int) -> int | None:
    """The place of a row whose text is too long, found before any is copied."""
    import pyarrow.compute

    for column in batch.columns:
        if column.type in (pyarrow.string(), pyarrow.large_string()):
            for place, length in enumerate(pyarrow.compute.utf8_length(column).to_pylist()):
                if (length or 0) > most:
                    return place
    return None


def _cells(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_string(column.type) or pyarrow.types.is_large_string(column.type):
        return list(column.to_pylist())
    if pyarrow.types.is_timestamp(column.type):  # Python's times hold no nanoseconds
        column = column.cast(pyarrow.timestamp("us"), safe=False)
    elif pyarrow.types.is_floating(column.type) and column.type.bit_width == 32:
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())  # 0.1, not 0.10000000149
    return list(map(_as_written, column.to_pylist()))


def _as_written(value: Any) -> Any:
    """As the same value arrives from JSON."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, list | tuple):
        return list(map(_as_written, value))
    if isinstance(value, dict):
        return {str(key): _as_written(part) for key, part in value.items()}
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int | float | Decimal) and math.isfinite(value):
        return Numeral(value)
    return None if isinstance(value, float) and math.isnan(value) else str(value)


def parquet_chunks(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> Iterator[bytes]:
    import pyarrow.parquet

    schema, outbox = pyarrow.schema([(name, _type_of(name)) for name in columns]), Outbox()
    with pyarrow.parquet.ParquetWriter(outbox, schema, compression="zstd") as writer:
        nested = [name for name in columns if name.endswith(_JSON_COLUMNS)]
        rows = (_with_json_texts(row, nested) for row in rows)
        for group in batches(rows, _GROUP_ROWS, _GROUP_CHARACTERS, _characters):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
            yield outbox.take()
    yield outbox.take()


def _with_json_texts(row: Mapping[str, object], columns: list[str]) -> Mapping[str, object]:
    filled = (name for name in columns if row.get(name) is not None)
    return {**row, **{name: json.dumps(row[name], ensure_ascii=False) for name in filled}}


def _characters(row: Mapping[str, object]) -> int:
    return sum(len(str(value)) for value in row.values() if isinstance(value, str | list))


def _type_of(column: str) -> Any:
    import pyarrow

    text = pyarrow.string()
    if column.endswith("_turns"):
        return pyarrow.list_(text)
    if column.startswith("conversation_"):
        function = pyarrow.struct({"name": text, "arguments": text})
        calls = pyarrow.list_(pyarrow.struct({"id": text, "type": text, "function": function}))
        message = {"role": text, "content": text, "tool_calls": calls, "tool_call_id": text}
        return pyarrow.list_(pyarrow.struct(message))
    return {
        **dict.fromkeys(("weight", "share_a", "score", "tstamp"), pyarrow.float64()),
        **dict.fromkeys(
            ("excluded", "blind", "private_prompt", "anony", "valid_answer"), pyarrow.bool_()
        ),
        **dict.fromkeys(("sample", "turn"), pyarrow.int64()),
    }.get(column, text)
