"""Models that apply an estimator to the vectorizer's matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..inputs.features import Features, Floats, Integers
from ..inputs.matrices import Matrix, Vectorizer


class MatrixModel:
    n_classes: int
    seen: Integers
    """The classes that have labels, which are all that the estimator knows."""
    vectorizer: Vectorizer
    columns: Integers | slice
    fitted: Any = None
    """The estimator. It has `predict_proba`, or a `decision_function` whose values are multiplied by `slope`."""
    slope: float = 1.0
    takes_sparse = True
    copies_input = False
    """The vectorizer's matrix is shared, and a plug-in's estimator may change its input."""

    def predict_proba(self, features: Features) -> Floats:
        if len(self.seen) < 2 or not len(features):
            return self._widened(np.ones((len(features), len(self.seen))))
        return self._widened(estimated(self.fitted, self._matrix(features), self.slope))

    def _matrix(self, features: Features) -> Matrix:
        x = self.vectorizer.transform(features)[:, self.columns]
        if sparse.issparse(x):
            return x if self.takes_sparse else x.toarray()
        return np.array(x) if self.copies_input else x

    def _widened(self, probabilities: Floats) -> Floats:
        if len(self.seen) == self.n_classes:
            return probabilities
        wide = np.full((len(probabilities), self.n_classes), 0.0 if len(self.seen) else 1 / self.n_classes)
        wide[:, self.seen] = probabilities
        return wide


@dataclass
class Linear:
    weights: Floats
    intercepts: Floats
    lift: Any = None
    """Its `transform` maps the rows into a kernel's feature space first."""

    def decision_function(self, x: Matrix) -> Floats:
        return (self.lift.transform(x.astype(float)) if self.lift else x) @ self.weights + self.intercepts


def estimated(estimator: Any, x: Matrix, slope: float = 1.0) -> Floats:
    """The probabilities of an estimator with scikit-learn's methods."""
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(x), float)
    return from_decisions(slope * estimator.decision_function(x))


def from_decisions(decisions: Floats) -> Floats:
    """The softmax of a value for each class, or the logistic function of one value for the second of two."""
    # With one row per class the reductions run over long rows, which is several times faster.
    values = np.array(np.atleast_2d(decisions.T), float, order="C")
    if len(values) == 1:
        values = np.concatenate([np.zeros_like(values), values])
    values -= values.max(axis=0)
    np.exp(values, out=values)
    values /= values.sum(axis=0)
    return values.T
