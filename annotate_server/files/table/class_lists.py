"""Labels of several classes, or of none, in the one cell that a file has for them."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from annotate_server.errors import InvalidInput
from annotate_server.files.source import ReadReport, as_text
from annotate_server.learning.names import NO_CLASS

_LONGEST_LIST = 20_000  # characters
# NumPy prints ['a' 'b'], which Python would read as the one name "ab".
_WITHOUT_COMMAS = re.compile(r"['\"]\s+['\"]")


def joined(label: str | Sequence[str] | None) -> str | None:
    return label if label is None or isinstance(label, str) else "|".join(label) or NO_CLASS


def from_cell(cell: Any) -> str:
    """The label in a cell, as `joined` writes it. The cell may hold a list as JSON or as pandas writes it."""
    text = as_text(cell)
    if not (text.startswith("[") and text.endswith("]")):
        return "|".join(filter(None, map(str.strip, text.split("|"))))
    if len(text) <= _LONGEST_LIST and not _WITHOUT_COMMAS.search(text):
        for parse in json.loads, ast.literal_eval:
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                if isinstance(names := parse(text), list) and all(map(_is_name, names)):
                    return "|".join(map(as_text, names)) or NO_CLASS
    raise InvalidInput(
        f'The label {text[:60]!r} is no list of classes. Write it as a|b or ["a", "b"], or set the option label_column.'
    )


def note_empty_lists(labels: Counter[str], report: ReadReport) -> None:
    if count := labels[NO_CLASS]:
        report.note(
            f"An empty list is a label, which says that no class applies ({count:,} of the rows). "
            "For a row that is yet to be labeled, leave the label out."
        )


def _is_name(value: Any) -> bool:
    return type(value) in (str, int, float) and bool(as_text(value))
