"""What kind of values a column holds, which decides how it becomes features."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Value = str | int | float | None
Row = Mapping[str, Value]
Kind = Literal["number", "category", "text", "shown"]
KINDS: tuple[Kind, ...] = ("number", "category", "text", "shown")

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_NO_NUMBER = frozenset({"?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"})
_LARGEST = 1e30  # leaves float32 room for sums


@dataclass(frozen=True)
class Column:
    """A named part of every item. A `shown` column is displayed and never learned from."""

    name: str
    kind: Kind


def as_number(value: Value) -> float:
    """The number that a value spells, or NaN."""
    if isinstance(value, str):
        value = float(value) if _NUMBER.fullmatch(value.strip()) else None
    # With the value first, `min` and `max` both let NaN through.
    return math.nan if value is None else float(max(min(value, _LARGEST), -_LARGEST))


def infer_kind(name: str, values: Iterable[Value]) -> Kind | None:
    """The kind that a sample of values suggests, or None while all of them are empty.

    In doubt strings count as text: n-grams learn a category well, and a category can't learn a text.
    """
    present = [text for value in values if value is not None and (text := str(value).strip())]
    if not present:
        return None
    if name.strip().casefold() == "text":
        return "text"
    filled = [text for text in present if text.casefold() not in _NO_NUMBER]
    if filled and sum(bool(_NUMBER.fullmatch(text)) for text in filled) >= 0.95 * len(filled):
        return "number"
    distinct = set(present)
    repeats = len(distinct) <= len(present) / 2
    short = sum(len(text.split()) <= 4 and len(text) <= 40 for text in distinct) >= 0.8 * len(distinct)
    return "category" if repeats and short else "text"


def infer_columns(rows: Sequence[Row]) -> list[Column]:
    """The columns that hold a value in `rows`, in order of first appearance."""
    names = dict.fromkeys(name for row in rows for name in row)
    kinds = {name: infer_kind(name, (row.get(name) for row in rows)) for name in names}
    return [Column(name, kind) for name, kind in kinds.items() if kind]
