"""The class-conditional distributions of naive Bayes, each with a conjugate prior.

`members` has a row per class, which says how often each item counts in it.
A log-likelihood has a column per class, and is right up to a constant for each item. It uses the
parameters' smoothed estimates or, given a generator, one draw from their posterior.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from ..inputs.features import Features, Floats
from ..inputs.matrices import Scaler, Vectorizer, used_columns
from .matrix import from_decisions


class Likelihoods:
    """The product of a prior over the classes and a distribution for each type of column."""

    n_classes: int
    counts: Floats
    smoothing: float
    parts: list[Any]

    def predict_proba(self, features: Features) -> Floats:
        return from_decisions(self._joint(features))

    def _joint(self, features: Features, rng: Generator | None = None) -> Floats:
        prior = rng.gamma(self.counts + self.smoothing) if rng else self.counts + self.smoothing
        unseen = (self.counts == 0) & self.counts.any()
        joint = np.tile(np.where(unseen, -np.inf, np.log(prior)), (len(features), 1))
        for part in self.parts:
            joint += part.log_likelihood(features, rng)
        return joint


class NumberColumns:
    """The 0/1 columns, or the other number columns, with missing values as zeros beside a mask."""

    def __init__(self, scaler: Scaler, binary: bool) -> None:
        self.scaler, self.binary = scaler, binary
        self.columns = np.flatnonzero(scaler.binary == binary)

    @classmethod
    def of(cls, pool: Features, binary: bool) -> "NumberColumns":
        return pool.derived((cls, binary), lambda _: cls(Vectorizer.of(pool).numbers, binary))

    def values(self, features: Features) -> Floats:
        return features.mapped(self, lambda rows: np.nan_to_num(self._with_gaps(rows), copy=False))

    def squares(self, features: Features) -> Floats:
        return features.mapped((self, "squares"), lambda rows: self.values(rows) ** 2)

    def missing(self, features: Features) -> Floats | None:
        """1 for each missing value, or None if none is missing."""
        return features.derived((self, "missing"), self._missing)

    def sums(self, features: Features, members: Floats) -> tuple[Floats, Floats]:
        """For each class and column, how many values there are, and their sum."""
        values, missing = self.values(features), self.missing(features)
        counts = members.sum(axis=1, keepdims=True) - (0 if missing is None else members @ missing)
        return counts.astype(float), (members @ values).astype(float)

    def linear(self, features: Features, slopes: Floats, constants: Floats) -> Floats:
        """For each class, the sum of slope times value plus constant over the columns that have a value."""
        values, missing = self.values(features), self.missing(features)
        # Only differences between classes matter, and one column fewer makes two classes thrice as fast.
        total = np.tile(constants.sum(axis=1), (len(values), 1))
        total[:, 1:] += values @ np.ascontiguousarray((slopes[1:] - slopes[0]).T, values.dtype)
        return total if missing is None else total - missing @ constants.T

    def _with_gaps(self, features: Features) -> Floats:
        if self.binary:
            return features.numbers.take(self.columns, axis=1).clip(0, 1)
        return self.scaler.standardized(features.numbers).take(self.columns, axis=1).astype(float)

    def _missing(self, features: Features) -> Floats | None:
        missing = np.isnan(features.numbers)
        return missing.take(self.columns, axis=1).astype(np.float32) if missing.any() else None


class Gaussian:
    """Each variance is smoothed toward the pool's, so that a constant column rules no class out."""

    def __init__(self, features: Features, members: Floats, pool: Features, smoothing: float) -> None:
        self.numbers = NumberColumns.of(pool, binary=False)
        counts, sums = self.numbers.sums(features, members)
        self.means = sums / np.maximum(counts, 1)
        scatter = members @ self.numbers.squares(features) - sums * self.means
        self.strength = counts + smoothing
        self.variances = (scatter.clip(min=0) + smoothing) / self.strength

    @staticmethod
    def applies(pool: Features) -> bool:
        return not Vectorizer.of(pool).numbers.binary.all()

    def log_likelihood(self, features: Features, rng: Generator | None) -> Floats:
        means, variances = self.means, self.variances
        if rng:
            strength = np.broadcast_to(self.strength, variances.shape)
            variances = variances * strength / rng.chisquare(strength)
            means = rng.normal(means, np.sqrt(variances / strength))
        constants = -0.5 * (means**2 / variances + np.log(variances))
        squares = self.numbers.squares(features) @ (0.5 / variances).T
        return self.numbers.linear(features, means / variances, constants) - squares


class Bernoulli:
    def __init__(self, features: Features, members: Floats, pool: Features, smoothing: float) -> None:
        self.numbers = NumberColumns.of(pool, binary=True)
        counts, ones = self.numbers.sums(features, members)
        self.ones, self.zeros = ones + smoothing, counts - ones + smoothing

    @staticmethod
    def applies(pool: Features) -> bool:
        return bool(Vectorizer.of(pool).numbers.binary.any())

    def log_likelihood(self, features: Features, rng: Generator | None) -> Floats:
        ones, zeros = _drawn(self.ones, rng), _drawn(self.zeros, rng)
        return self.numbers.linear(features, np.log(ones / zeros), np.log(zeros / (ones + zeros)))


class Categorical:
    def __init__(self, features: Features, members: Floats, pool: Features, smoothing: float) -> None:
        self.one_hot = Vectorizer.of(pool).categories
        self.counts = members @ self._spread(features) + float(smoothing)

    @staticmethod
    def applies(pool: Features) -> bool:
        return pool.categories.size > 0

    def log_likelihood(self, features: Features, rng: Generator | None) -> Floats:
        counts, sizes = _drawn(self.counts, rng), self.one_hot.sizes
        totals = np.add.reduceat(counts, sizes.cumsum() - sizes, axis=1).repeat(sizes, axis=1)
        return self._spread(features) @ np.log(counts / totals).T

    def _spread(self, features: Features) -> Floats:
        return features.mapped(self.one_hot, lambda rows: self.one_hot.transform(rows.categories))


class Multinomial:
    """Over the words that the labeled items hold. Any other word is evidence for no class."""

    def __init__(self, features: Features, members: Floats, pool: Features, smoothing: float) -> None:
        self.columns = used_columns(features.words)
        self.counts = members @ abs(features.words[:, self.columns]) + float(smoothing)

    @staticmethod
    def applies(pool: Features) -> bool:
        return pool.words.shape[1] > 0

    def log_likelihood(self, features: Features, rng: Generator | None) -> Floats:
        counts = _drawn(self.counts, rng)
        logs = np.log(counts / counts.sum(axis=1, keepdims=True))
        return features.words[:, self.columns] @ (logs - logs.mean(axis=0)).T.astype(np.float32)


def _drawn(counts: Floats, rng: Generator | None) -> Floats:
    """Gamma variates, once divided by their sum, are a draw from the Dirichlet with these counts."""
    return rng.gamma(counts).clip(min=1e-300) if rng else counts
