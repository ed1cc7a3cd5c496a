"""Parquet, through DuckDB."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from annotate_server.errors import InvalidInput, TooLarge
from annotate_server.files import limits
from annotate_server.files.readers.label_studio_tasks import answered_control
from annotate_server.files.readers.objects import from_objects
from annotate_server.files.source import ReadOptions, ReadReport, Source
from annotate_server.learning.names import fold
from annotate_server.predicting.inputs.columns import Column, Value

_NESTED = frozenset({"list", "array", "struct", "map"})


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    """A DuckDB that keeps to one core and bounded memory, and downloads nothing."""
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "threads": 1,
            "memory_limit": "1GB",
            "temp_directory": str(scratch),
        }
    )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_parquet(path: Path, options: ReadOptions, report: ReadReport) -> Source:
    control = answered_control(_objects(path, options), options)
    return from_objects(enumerate(_objects(path, options), 1), options, report, control)


def _objects(path: Path, options: ReadOptions) -> Iterator[dict[str, Any]]:
    with TemporaryDirectory() as scratch, connect(Path(scratch)) as database:
        # DuckDB reads brackets and stars in a path as a pattern, and `a=b` folders as columns.
        link = Path(scratch, "file.parquet")
        link.symlink_to(path.resolve())
        try:
            rows, size = database.execute(
                "SELECT (SELECT num_rows FROM parquet_file_metadata($1)), sum(total_uncompressed_size) "
                "FROM parquet_metadata($1)",
                [str(link)],
            ).fetchall()[0]
            limits.check_count(rows, limits.ROWS, "The file has more than {} rows. Split it.")
            limits.check_bytes(size or 0, limits.UNPACKED_BYTES, "The unpacked file")
            table = database.read_parquet(str(link))
            kinds = {name: kind.id for name, kind in zip(table.columns, table.types, strict=True)}
            selected = ", ".join(_selected(name, kind, options) for name, kind in kinds.items())
            result = database.execute(f"SELECT {selected} FROM read_parquet($1)", [str(link)])
            while chunk := result.fetchmany(100):
                for row in chunk:
                    yield {
                        name: json.loads(cell) if kind in _NESTED and cell is not None else cell
                        for (name, kind), cell in zip(kinds.items(), row, strict=True)
                    }
        except duckdb.OutOfMemoryException:
            raise TooLarge("The file's row groups need more than 1 GB. Save it with smaller ones.") from None
        except (duckdb.Error, RuntimeError) as error:  # the latter for a name that is not UTF-8
            cause = str(error).splitlines()[0].replace(str(link), "file")
            raise InvalidInput(f"The file is not Parquet, or is damaged ({cause}).") from None


def _selected(name: str, kind: str, options: ReadOptions) -> str:
    column = quoted(name)
    if fold(name) in map(fold, options.skip_columns):
        return "NULL"
    if kind == "blob":
        raise InvalidInput(f"The column {name!r} holds binary data. Name it in the option skip_columns.")
    if kind in _NESTED:
        return f"to_json({column})"
    if kind == "float":  # through text, or 0.1 becomes 0.10000000149
        return f"{column}::VARCHAR::DOUBLE"
    return column if kind == "double" or kind.endswith(("int", "integer")) else f"{column}::VARCHAR"


def write_parquet(path: Path, header: list[Column], rows: Iterable[list[Value]]) -> None:
    """A number column is stored as numbers if all of its values are, and else as text."""
    lines = path.with_name("rows.jsonl")
    seen: dict[int, set[type]] = {at: set() for at, column in enumerate(header) if column.kind == "number"}
    count = 1
    with lines.open("w") as file:
        for row in rows:
            count += 1
            for at, types in seen.items():
                cell = row[at]
                types.add(str if isinstance(cell, int) and abs(cell) > 2**53 else type(cell))
            cells = {f"c{at}": str(cell) for at, cell in enumerate(row) if cell is not None}
            file.write(json.dumps(cells) + "\n")
    kinds = {f"c{at}": "VARCHAR" for at in range(len(header))}
    selected = ", ".join(
        f"c{at}::{'DOUBLE[]' if column.kind == 'vector' else _stored_as(seen.get(at, {str}))} AS {quoted(column.name)}"
        for at, column in enumerate(header)
    )
    group = max(2048, 16 * limits.MB * count // (lines.stat().st_size + 1))
    with connect(path.parent) as database:
        source = "read_json($1, format = 'newline_delimited', columns = $2)"
        try:
            database.execute(
                f"COPY (SELECT {selected} FROM {source}) TO $3 (FORMAT parquet, ROW_GROUP_SIZE {group})",
                [str(lines), kinds, str(path)],
            )
        except duckdb.OutOfMemoryException:
            raise TooLarge("The items are too large for Parquet. Export as CSV or JSON Lines.") from None


def _stored_as(types: set[type]) -> str:
    if str in types:
        return "VARCHAR"
    return "BIGINT" if int in types and float not in types else "DOUBLE"
