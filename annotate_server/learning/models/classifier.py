"""Lets any scikit-learn classifier learn from `Features`."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Integers
from annotate_server.predicting.inputs.matrices import Matrix, Vectorizer, used_columns
from annotate_server.predicting.models.matrix import MatrixModel

DENSE_COLUMNS = 1_000  # the commonest n-grams, for an estimator that takes no sparse input


class MatrixLearner(MatrixModel):
    """Fits a model on the vectorizer's matrix. `_fit` sees only the labeled classes, numbered from 0."""

    most_columns: int | None = None

    def fit(self, data: TrainingSet) -> Self:
        self.n_classes = data.n_classes
        self.seen, y = np.unique(data.y, return_inverse=True)
        self.vectorizer = Vectorizer.of(data.pool)
        self.columns = used_columns(self.vectorizer.transform(data.features), self.most_columns)
        if len(self.seen) > 1:
            with config_context(assume_finite=True), warnings.catch_warnings():
                # Few labels are the normal state here, and scikit-learn warns of them.
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                self.fitted = self._fit(self._matrix(data.features), y, data.seed)
        return self

    def _fit(self, x: Matrix, y: Integers, seed: int) -> Any:
        raise NotImplementedError


class Classifier(MatrixLearner):
    """A scikit-learn classifier. One without probabilities gives the softmax of its decision values."""

    copies_input = True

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

    def _fit(self, x: Matrix, y: Integers, seed: int) -> Any:
        estimator = clone(self.estimator)
        unseeded = [
            k for k, value in estimator.get_params().items() if k.endswith("random_state") and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32)).fit(x, y)
