"""JSON and JSON Lines."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from annotate_server.errors import InvalidInput, TooLarge
from annotate_server.files import limits
from annotate_server.files.readers.decoding import choose_encoding, read_lines
from annotate_server.files.readers.label_studio_tasks import answered_control, is_task, task_fields
from annotate_server.files.source import Line, ReadOptions, ReadReport, Source, as_text, listed, unused_name
from annotate_server.files.table.layout import EXPORT_COLUMNS, exported_name
from annotate_server.learning.names import fold
from annotate_server.predicting.inputs.columns import Value

# What an export puts beside `data`. A model's output is not part of an item.
_EXPORTED = frozenset({*EXPORT_COLUMNS, "history"} - {"label"})
_DECODER = json.JSONDecoder(parse_constant=str, strict=False)
_SPACE = re.compile(r"\s*")


def read_json(path: Path, options: ReadOptions, report: ReadReport) -> Source:
    encoding = choose_encoding(path.open("rb"), options.encoding, report)

    def lines(longest: int = limits.ROW_CHARACTERS) -> Iterator[str]:
        return read_lines(path.open("rb"), encoding, longest)

    first = next(filter(None, map(str.strip, lines(limits.JSON_BYTES))), "")
    values: Iterable[tuple[int, Any]]
    ahead: Iterable[tuple[int, Any]]
    if first.startswith("[") or first == "{" or report.format == "json":
        size = path.stat().st_size
        limits.check_bytes(size, limits.JSON_BYTES, "The JSON document", "Save it as JSON Lines (.jsonl).")
        values = ahead = list(enumerate(_document("".join(lines(limits.JSON_BYTES)), report), 1))
    else:
        values, ahead = _lines(lines(), options, report), _lines(lines(), options, ReadReport(report.format))
    control = answered_control((value for _, value in ahead), options)
    return from_objects(values, options, report, control)


def from_objects(
    values: Iterable[tuple[int, Any]], options: ReadOptions, report: ReadReport, control: str | None
) -> Source:
    """Rows from objects. A nested object gives columns such as `user.name`, and a list stays JSON text.

    `control` is the tag whose answers label any tasks of Label Studio's among them.
    """
    source = Source([], iter(()))
    source.lines = _rows(values, source, options, report, control)
    return source


def _lines(lines: Iterable[str], options: ReadOptions, report: ReadReport) -> Iterator[tuple[int, Any]]:
    skipped = set(options.skip_rows)
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            report.pass_over(number, "empty")
        elif number in skipped:
            report.pass_over(number, "named in skip_rows")
        elif line.startswith(("//", "#", "```")):
            report.pass_over(number, "a comment or code fence")
        else:
            value, end = _decode(line, 0, number)
            if line[end:] not in ("", ","):
                raise InvalidInput(f"Line {number} goes on after its JSON value. Put one object on a line.")
            yield number, value


def _document(text: str, report: ReadReport) -> list[Any]:
    values, position = [], 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, position = _decode(text, position, 1)
        values.append(value)
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and isinstance(values[0], dict):
        parts = values[0].values()
        lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
        if "text" in map(fold, values[0]):
            pass  # one item, whatever lists it has
        elif len(lists) == 1:
            if beside := [key for key, part in values[0].items() if part is not lists[0]]:
                report.note(
                    f"These keys stand beside the list of items, and were left out: {listed(beside)}."
                )
            values = lists[0]
        elif lists or all(isinstance(part, dict | list) for part in parts):
            raise InvalidInput(
                "The JSON document has no single list of items. Save it as a list with one object per item."
            )
    return values


def _decode(text: str, position: int, first_line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InvalidInput(f"Line {line} is not valid JSON: {error.msg} (column {error.colno}).") from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        raise TooLarge("The file has a number with thousands of digits. Write it as text.") from None


def _too_deep() -> TooLarge:
    return TooLarge(f"The file nests objects or lists more than {limits.NESTING} levels deep.")


def _rows(
    values: Iterable[tuple[int, Any]],
    source: Source,
    options: ReadOptions,
    report: ReadReport,
    control: str | None,
) -> Iterator[Line]:
    names = source.names
    positions: dict[str, int] = {}
    skipped = set(options.skip_rows)
    label = fold(options.label_column or "label")
    for number, value in values:
        if number in skipped:
            report.pass_over(number, "named in skip_rows")
            continue
        row: dict[int, Value] = {}
        fields = (
            task_fields(value, control, options, report) if is_task(value) else _fields(number, value, source)
        )
        for key, cell in _flatten(fields, "", 1):
            name = " ".join(key.split()) or "column"
            if positions.setdefault(fold(name), len(names)) in row:
                name = unused_name(name, (names[position] for position in row))
                report.note(f"Two keys are named {key!r}. The later one is now {name!r}.")
            position = positions.setdefault(fold(name), len(names))
            if position == len(names):
                names.append(name)
                limits.check_count(len(names), limits.COLUMNS, "The file has more than {} columns.")
            if isinstance(cell, list) and fold(name) == label and not options.multi_label:
                cell = "|".join(map(as_text, cell))
            row[position] = _value(cell)
        yield number, [row.get(position) for position in range(len(names))]


def _fields(number: int, value: Any, source: Source) -> list[tuple[str, Any]]:
    if isinstance(value, str):
        return [("text", value)]
    if not isinstance(value, dict):
        raise InvalidInput(f'Row {number} is neither an object, such as {{"text": "..."}}, nor a text.')
    if not isinstance(value.get("data"), dict):
        return list(value.items())
    beside = [(key, cell) for key, cell in value.items() if key != "data" and key not in _EXPORTED]
    if _EXPORTED.isdisjoint(value):
        return [*beside, *value["data"].items()]
    source.exported = True
    return [*beside, *((exported_name(key), cell) for key, cell in value["data"].items())]


def _flatten(fields: Iterable[tuple[str, Any]], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in fields:
        if isinstance(value, dict | list):
            _check_depth(value, depth + 1)
        if isinstance(value, dict):
            yield from _flatten(value.items(), f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _check_depth(value: dict[str, Any] | list[Any], depth: int) -> None:
    if depth > limits.NESTING:
        raise _too_deep()
    for part in value.values() if isinstance(value, dict) else value:
        if isinstance(part, dict | list):
            _check_depth(part, depth + 1)


def _value(cell: Any) -> Value:
    if isinstance(cell, bool | list):
        return json.dumps(cell, ensure_ascii=False)
    # JSON on its way out has no NaN, and a browser rounds whole numbers past 2**53.
    if (isinstance(cell, float) and not math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) > 2**53):
        return str(cell)
    return cell
