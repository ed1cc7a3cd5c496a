"""The user's own vectors: lists of numbers, all of one length, which a flat file holds as JSON text."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from ..errors import InvalidInput, TooLarge

LONGEST = 4096
_LARGEST = 1e30  # leaves float32 room for sums
_SURELY_NO_TAGS = 8  # whole numbers in a list
_INSPECTED = 200


def as_vector(cell: object) -> list[float] | None:
    """The finite numbers that a cell lists, or None if it is anything else."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return None
    if not isinstance(cell, list) or not cell or not {*map(type, cell)} <= {int, float}:
        return None
    return cell if all(-_LARGEST <= number <= _LARGEST for number in cell) else None


def usual_length(cells: Iterable[object]) -> int:
    """The commonest length of the first vectors, or 0 if there is none."""
    lengths = (len(vector) for cell in cells if (vector := as_vector(cell)))
    counts = Counter(length for length, _ in zip(lengths, range(_INSPECTED), strict=False))
    return max(counts, key=counts.__getitem__, default=0)


def look_like_vectors(texts: Sequence[str]) -> bool:
    """Short lists of whole numbers are often tags, so those count only if none differs in length."""
    texts = texts[:_INSPECTED]
    found = [vector for text in texts if (vector := as_vector(text))]
    length = usual_length(found)
    alike = [vector for vector in found if len(vector) == length]
    if not 2 <= length <= LONGEST or 2 * len(alike) < len(texts):
        return False
    fractions = any(isinstance(number, float) for vector in alike for number in vector)
    return fractions or length >= _SURELY_NO_TAGS or len(alike) == len(texts) >= _INSPECTED // 10


def checked(cell: object, length: int) -> list[float]:
    vector = as_vector(cell)
    if vector is None:
        raise InvalidInput(f"{str(cell)[:60]!r} is no vector: a list of finite numbers, such as [0.1, 0.2].")
    if len(vector) > LONGEST:
        raise TooLarge(f"The vector has {len(vector):,} numbers, and the limit is {LONGEST:,}.")
    if len(vector) != length:
        raise InvalidInput(
            f"The vector has {len(vector):,} numbers, and the column's others have {length:,}."
        )
    return vector
