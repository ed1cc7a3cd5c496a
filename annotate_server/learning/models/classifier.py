"""Lets any scikit-learn classifier learn from `Features`."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.inputs.matrices import Matrix, Vectorizer, dense, used_columns

DENSE_COLUMNS = 1_000  # the commonest n-grams, for an estimator that takes no sparse input


class MatrixModel:
    """A model over the vectorizer's matrix. Subclasses see only the labeled classes, numbered from 0."""

    most_columns: int | None = None

    def fit(self, data: TrainingSet) -> Self:
        self.n_classes = data.n_classes
        self.seen, y = np.unique(data.y, return_inverse=True)
        self.vectorizer = Vectorizer.of(data.pool)
        x = self.vectorizer.transform(data.features)
        self.columns = used_columns(x, self.most_columns)
        if len(self.seen) > 1:
            with config_context(assume_finite=True), warnings.catch_warnings():
                # Few labels are the normal state here, and scikit-learn warns of them.
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._fit(self._narrowed(x), y, data.seed)
        return self

    def predict_proba(self, features: Features) -> Floats:
        if len(self.seen) < 2 or not len(features):
            return self._widened(np.ones((len(features), len(self.seen))))
        return self._widened(self._proba(self._matrix(features)))

    def _fit(self, x: Matrix, y: Integers, seed: int) -> None:
        raise NotImplementedError

    def _proba(self, x: Matrix) -> Floats:
        raise NotImplementedError

    def _matrix(self, features: Features) -> Matrix:
        return self._narrowed(self.vectorizer.transform(features))

    def _narrowed(self, x: Matrix) -> Matrix:
        return x[:, self.columns]

    def _widened(self, probabilities: Floats) -> Floats:
        if len(self.seen) == self.n_classes:
            return probabilities
        wide = np.full((len(probabilities), self.n_classes), 0.0 if len(self.seen) else 1 / self.n_classes)
        wide[:, self.seen] = probabilities
        return wide


class Classifier(MatrixModel):
    """A scikit-learn classifier. One without probabilities gives the softmax of its decision values."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def objection(self, n_classes: int) -> str | None:
        if not is_classifier(self.estimator):
            return "it is not a classifier"
        if not hasattr(self.estimator, "predict_proba") and not hasattr(self.estimator, "decision_function"):
            return "it gives neither probabilities nor decision values"
        if n_classes > 2 and not get_tags(self.estimator).classifier_tags.multi_class:
            return f"it handles two classes, and there are {n_classes}"
        return None

    def fit(self, data: TrainingSet) -> Self:
        self.takes_sparse = get_tags(self.estimator).input_tags.sparse
        if not self.takes_sparse:
            self.most_columns = DENSE_COLUMNS
        return super().fit(data)

    def _fit(self, x: Matrix, y: Integers, seed: int) -> None:
        estimator = clone(self.estimator)
        unseeded = [
            k for k, value in estimator.get_params().items() if k.endswith("random_state") and value is None
        ]
        self.fitted = estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32)).fit(x, y)

    def _proba(self, x: Matrix) -> Floats:
        if hasattr(self.fitted, "predict_proba"):
            return np.asarray(self.fitted.predict_proba(x), float)
        return from_decisions(self.fitted.decision_function(x))

    def _narrowed(self, x: Matrix) -> Matrix:
        # The vectorizer's matrix is shared, and an estimator may change its input.
        x = super()._narrowed(x)
        return x if sparse.issparse(x) and self.takes_sparse else np.array(dense(x))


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
