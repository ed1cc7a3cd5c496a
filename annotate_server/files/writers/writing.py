"""Exports: CSV and JSON Lines as they come, XLSX and Parquet through a temporary file."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from annotate_server.errors import InvalidInput
from annotate_server.files.label_studio import Control, task_lines
from annotate_server.files.source import unused_name
from annotate_server.files.table.class_lists import joined
from annotate_server.files.table.formulas import guarded
from annotate_server.files.table.layout import EXPORT_COLUMNS, exported_name
from annotate_server.files.table.numbers import exact_number
from annotate_server.files.writers.image_archive import with_inline_images, zipped
from annotate_server.learning.names import fold
from annotate_server.predicting.inputs.columns import Column, Row, Value
from annotate_server.predicting.inputs.image_cells import Images

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "zip": "application/zip",
}
FORMATS = {**MEDIA_TYPES, "label-studio": "application/json"}
"""Beside those that are named after their file's ending."""
_WHOLE_FILE_WRITERS = {"xlsx": "writers.workbook:write_workbook", "parquet": "readers.parquet:write_parquet"}
_BLOCK = 64 * 1024


class ExportedItem(NamedTuple):
    id: str
    data: Row
    label: str | list[str] | None
    prediction: str | list[str] | None
    confidence: float | None
    origin: str | None
    history: Sequence[dict[str, Any]] = ()


@dataclass(frozen=True)
class Export:
    """`columns` must name every key of the items' data. `items` is read once."""

    columns: Sequence[Column]
    items: Iterable[ExportedItem]
    with_history: bool = False
    control: Control = field(default_factory=Control)
    images: Images | None = None


def write(export: Export, format: str) -> Iterator[bytes]:
    """The file in blocks. What a format can't hold is refused by this call, before the first block."""
    if format == "jsonl":
        return _blocks(_json_lines(export))
    if format == "csv":
        return _blocks(_csv_lines(export))
    if format == "label-studio":
        return _blocks(task_lines(with_inline_images(export)))
    if format == "zip":
        return zipped(export, _csv_lines)
    if format not in _WHOLE_FILE_WRITERS:
        raise InvalidInput(f"The format must be one of {', '.join(FORMATS)}, not {format!r}.")
    with TemporaryDirectory(prefix="annotate-") as scratch:
        path = Path(scratch, "export")
        writer = resolve_name(f"annotate_server.files.{_WHOLE_FILE_WRITERS[format]}")
        writer(path, _header(export), _rows(export, typed=True))
        return _read_out(path.open("rb"))  # an open file outlives its folder


def _header(export: Export) -> list[Column]:
    own = [Column(name, "number" if name == "confidence" else "text") for name in EXPORT_COLUMNS]
    own += [Column("history", "text")] * export.with_history
    taken, original = set[str](), []
    for column in export.columns:
        name = exported_name(column.name) if column.name.strip() else "column"
        name = unused_name(name, taken) if fold(name) in taken else name
        taken.add(fold(name))
        original.append(Column(name, column.kind))
    return [Column("id", "text"), *original, *own]


def _rows(export: Export, typed: bool) -> Iterator[list[Value]]:
    """With `typed`, numbers that came in as text go out as numbers where no digit is lost."""
    names = [column.name for column in export.columns]
    numeric = [at for at, column in enumerate(export.columns, 1) if typed and column.kind == "number"]
    for item in export.items:
        label, prediction = joined(item.label), joined(item.prediction)
        row = [item.id, *map(item.data.get, names), label, prediction, item.confidence, item.origin]
        if list in map(type, row):
            row = [json.dumps(cell) if isinstance(cell, list) else cell for cell in row]
        for at in numeric:
            row[at] = exact_number(row[at])
        if export.with_history:
            row.append(json.dumps(item.history, ensure_ascii=False))
        yield row


def _json_lines(export: Export) -> Iterator[str]:
    for item in export.items:
        fields = item._asdict()
        if not export.with_history:
            del fields["history"]
        # Escaped, since Python's splitlines() and others take some Unicode characters for line ends.
        line = json.dumps(fields, ensure_ascii=False)
        yield line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def _csv_lines(export: Export) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(guarded(column.name) for column in _header(export))
    for row in _rows(export, typed=False):
        writer.writerow(map(guarded, row))
        if buffer.tell() > _BLOCK:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _blocks(lines: Iterable[str]) -> Iterator[bytes]:
    block = bytearray()
    for line in lines:
        block += line.encode()
        if len(block) > _BLOCK:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def _read_out(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while block := file.read(_BLOCK):
            yield block
