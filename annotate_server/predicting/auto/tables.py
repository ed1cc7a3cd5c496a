"""Two ways to see the numbers and categories of a table, both scaled on the pool."""

import numpy as np

from ..inputs.features import Features, Floats
from ..inputs.matrices import OneHot, Scaler, dense, used_columns

MOST_VALUES = 500  # of all category columns together
MOST_STEPS = 16  # per number column
STEP_COLUMNS = 600  # wide tables get fewer steps per column
FLAG_SIZE, CATEGORY_SIZE = 1.5, 1.2  # in standard deviations of a number


class Table:
    """Each result is centered, and its rows have a mean squared length of 1 in the pool."""

    def __init__(self, pool: Features) -> None:
        self.scaler, self.one_hot = Scaler(pool.numbers), OneHot(pool.categories)
        self.values = used_columns(self.one_hot.transform(pool.categories), MOST_VALUES)
        self.graded = np.flatnonzero(~self.scaler.binary)
        columns = self._columns(pool)
        self.step_columns, self.cuts = _cuts(columns[:, self.graded])
        self.sizes = np.sqrt(6 / np.bincount(self.step_columns)[self.step_columns]).astype(np.float32)
        self.scaling = _centered(columns), _centered(self._steps(columns))

    def views(self, features: Features) -> dict[str, Floats]:
        """`columns` keeps distances. `steps` keeps only order: it says which cuts each number lies above."""
        columns = self._columns(features)
        views = {"columns": columns, "steps": self._steps(columns)}
        for view, (center, factor) in zip(views.values(), self.scaling, strict=True):
            view -= center
            view *= factor
        return views

    def _columns(self, features: Features) -> Floats:
        numbers = self.scaler.transform(features.numbers)
        numbers *= FLAG_SIZE
        # Linear near the mean and logarithmic far from it, which tames long tails.
        numbers[:, self.graded] = 3 * np.arcsinh(numbers[:, self.graded] / (3 * FLAG_SIZE))
        categories = dense(self.one_hot.transform(features.categories)[:, self.values])
        return np.hstack([numbers, CATEGORY_SIZE * categories], dtype=np.float32)

    def _steps(self, columns: Floats) -> Floats:
        above = columns.take(self.graded[self.step_columns], axis=1) > self.cuts
        flags = np.delete(columns, self.graded, axis=1)
        return np.hstack([above * self.sizes, flags], dtype=np.float32)


def _cuts(numbers: Floats) -> tuple[np.ndarray, Floats]:
    """Quantiles of each column, and of its distinct values: a column of mostly zeros has few of the first."""
    count = int(np.clip(STEP_COLUMNS // max(numbers.shape[1], 1), 2, MOST_STEPS))
    levels = np.arange(1, count + 1) / (count + 1)
    cuts = []
    for column in np.sort(numbers, axis=0).T if len(numbers) else ():
        distinct = np.unique(column)
        found = np.unique(column[(levels * len(column)).astype(int)])
        if len(found) <= count // 2:
            found = np.union1d(found, distinct[(levels[::2] * len(distinct)).astype(int)])
        cuts.append(found[found < distinct[-1]])
    owners = np.repeat(np.arange(len(cuts)), np.array([len(found) for found in cuts], int))
    return owners, np.concatenate([np.empty(0, np.float32), *cuts])


def _centered(matrix: Floats) -> tuple[Floats, float]:
    center = matrix.sum(axis=0) / max(len(matrix), 1)
    spread = float(np.square(matrix - center).sum()) / max(len(matrix), 1)
    return center, spread**-0.5 if spread > 1e-9 else 1.0
