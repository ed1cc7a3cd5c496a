"""How well people agree: Krippendorff's alpha for nominal values (Krippendorff 2011)."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from annotate_server.predicting.inputs.features import Floats

_RESAMPLES = 200
FEWEST_ITEMS = 20


class Alpha(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None


class Pair(NamedTuple):
    people: tuple[int, int]
    items: int
    agreement: float
    """The share of their common items on which they agree."""
    alpha: float | None


class OfClass(NamedTuple):
    labels: int
    agreement: float
    """How often another person chose the class, where one did."""
    alpha: float | None
    """Of this class against all others."""


def alpha(units: Iterable[Collection[Hashable]], interval: bool = False) -> Alpha | None:
    """A unit is the votes on one item. None where alpha is undefined: nothing overlaps, or no vote differs.

    Cost: linear in the votes. The 95% interval resamples the items 200 times.
    """
    counts = _incidence(unit for unit in units if len(unit) > 1)
    sizes = counts.sum(axis=1)
    differing = (sizes**2 - (counts * counts).sum(axis=1)) / (sizes - 1)

    def of(weights: Floats) -> float:
        totals = counts.T @ weights
        by_chance = totals.sum() ** 2 - totals @ totals
        return float(1 - (totals.sum() - 1) * (differing @ weights) / by_chance) if by_chance else np.nan

    size = len(sizes)
    if np.isnan(value := of(np.ones(size))):
        return None
    # Resampling can't show a disagreement that the items don't hold, so it would claim certainty.
    if not interval or size < FEWEST_ITEMS or not differing.any():
        return Alpha(value)
    random = np.random.default_rng(0)
    again = [
        of(np.bincount(random.integers(size, size=size), minlength=size) * 1.0) for _ in range(_RESAMPLES)
    ]
    return Alpha(value, *np.nanquantile(again, [0.025, 0.975]).tolist())


def by_class(units: Iterable[Collection[Collection[int]]]) -> dict[int, OfClass]:
    """Here each vote is a set of classes. Cost: linear in the votes."""
    total, chosen, missed = 0, Counter[int](), defaultdict[int, float](float)
    for unit in units:
        if len(unit) > 1:
            total += len(unit)
            for class_id, count in Counter(each for vote in unit for each in vote).items():
                chosen[class_id] += count
                missed[class_id] += count * (len(unit) - count) / (len(unit) - 1)
    return {
        class_id: OfClass(
            count,
            1 - missed[class_id] / count,
            1 - (total - 1) * missed[class_id] / (count * (total - count)) if count < total else None,
        )
        for class_id, count in chosen.items()
    }


def by_pair(ballots: Sequence[Mapping[int, Hashable]], most: int) -> list[Pair]:
    """The pairs of people with the most items in common. Cost: the square of each item's votes."""
    votes: dict[int, dict[int, Hashable]] = defaultdict(dict)
    for item, ballot in enumerate(ballots):
        for person, vote in ballot.items():
            votes[person][item] = vote
    people = sorted(votes)
    seen = _incidence(votes[person] for person in people)
    common, pairs = sparse.triu(seen @ seen.T, 1), []
    for at in np.lexsort((common.col, common.row, -common.data))[:most]:
        one, other = people[common.row[at]], people[common.col[at]]
        units = [(votes[one][item], votes[other][item]) for item in votes[one].keys() & votes[other].keys()]
        found, same = alpha(units), sum(first == second for first, second in units)
        pairs.append(Pair((one, other), len(units), same / len(units), found.value if found else None))
    return pairs


def _incidence(rows: Iterable[Iterable[Hashable]]) -> sparse.csr_array:
    """How often each row holds each value."""
    columns: dict[Hashable, int] = {}
    indices, ends = [], [0]
    for row in rows:
        indices += [columns.setdefault(value, len(columns)) for value in row]
        ends.append(len(indices))
    counts = sparse.csr_array((np.ones(len(indices)), indices, ends), (len(ends) - 1, len(columns)))
    counts.sum_duplicates()
    return counts
