"""Ids for the rows of a file that has none."""

import json
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from annotate_server.learning.names import fold
from annotate_server.predicting.inputs.columns import Row


class RowIds:
    """A digest of each row's own data, so that a file which has grown or been sorted keeps its ids.

    Equal rows are told apart by a number. Neither the format nor the order of the columns makes a difference.
    """

    def __init__(self, rows: Iterable[Row], columns: Iterable[str]) -> None:
        names = sorted((fold(name), name) for name in columns)
        self._digests = np.fromiter((_digest(row, names) for row in rows), np.uint64)
        order = np.argsort(self._digests, kind="stable")
        ordered = self._digests[order]
        self._twins_before = np.empty(len(order), int)
        self._twins_before[order] = np.arange(len(order)) - np.searchsorted(ordered, ordered)

    def __getitem__(self, row: int) -> str:
        twins = self._twins_before[row]
        suffix = f"-{twins + 1}" if twins else ""
        return f"r{self._digests[row]:016x}{suffix}"  # the letter keeps it text in a sheet


def _digest(row: Row, names: list[tuple[str, str]]) -> int:
    cells = [(folded, str(row[name])) for folded, name in names if row[name] not in (None, "")]
    return int.from_bytes(blake2b(json.dumps(cells).encode(), digest_size=8).digest())
