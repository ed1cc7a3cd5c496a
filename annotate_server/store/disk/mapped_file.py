"""A file of one pickled value, whose arrays lie beside the pickle so that they can be mapped in place.

A retrain reads a few rows of every shard. joblib takes fifty times as long to open one, and has no checksum.
"""

import mmap
import pickle
import struct
from itertools import accumulate
from pathlib import Path
from typing import Any
from zlib import crc32

_HEAD = struct.Struct("<4sIII")  # mark, number of parts, checksum of the sizes and the pickle, of the arrays
_MARK = b"ANS1"
_ALIGNMENT = 64


def write(path: Path, value: Any) -> None:
    arrays: list[pickle.PickleBuffer] = []
    parts = [
        memoryview(pickle.dumps(value, 5, buffer_callback=arrays.append)),
        *(each.raw() for each in arrays),
    ]
    sizes = struct.pack(f"<{len(parts)}Q", *map(len, parts))
    with path.open("wb") as file:
        file.write(_HEAD.pack(_MARK, len(parts), _checksum([sizes, parts[0]]), _checksum(parts[1:])) + sizes)
        for part in parts:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(part)


def read(path: Path, *, check_arrays: bool) -> Any:
    """Raises `ValueError` or `struct.error` for a damaged file. Checking the arrays reads all of them."""
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    mark, count, of_pickle, of_arrays = _HEAD.unpack_from(content)
    sizes, start = struct.unpack_from(f"<{count}Q", content, _HEAD.size), _HEAD.size + 8 * count
    ends = list(accumulate(sizes, lambda end, size: end + -end % _ALIGNMENT + size, initial=start))
    pickled, *arrays = (content[end - size : end] for end, size in zip(ends[1:], sizes, strict=True))
    intact = (mark, ends[-1], of_pickle) == (
        _MARK,
        len(content),
        _checksum([content[_HEAD.size : start], pickled]),
    )
    if not intact or (check_arrays and _checksum(arrays) != of_arrays):
        raise ValueError("The file does not match its checksum.")
    return pickle.loads(pickled, buffers=arrays)


def _checksum(parts: list[Any]) -> int:
    total = 0
    for part in parts:
        total = crc32(part, total)
    return total
