"""L2-penalized logistic regression."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import row_norms

from annotate_server.learning.models.bagging import bagged_weights
from annotate_server.learning.models.classifier import MatrixModel, from_decisions
from annotate_server.learning.models.newton import newton_weights
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.inputs.matrices import Matrix

MOST_WEIGHTS = 500_000  # past this, the rarest n-grams are dropped
NEWTON_WORK = 6_000_000  # up to here, Newton's few steps cost less than the many of L-BFGS


class Logistic(MatrixModel):
    """Multinomial logistic regression. Cost of a step: stored values times classes."""

    def __init__(self, c: float = 1.0) -> None:
        self.c = c

    def fit(self, data: TrainingSet) -> Self:
        self.most_columns = max(MOST_WEIGHTS // max(data.n_classes, 5), 10_000)
        return super().fit(data)

    def expected_gradient_length(self, features: Features, probabilities: Floats) -> Floats:
        """The length of each item's log-loss gradient, averaged over its label as the model predicts it."""
        squares = (probabilities**2).sum(axis=1, keepdims=True)
        residuals = np.sqrt((squares - 2 * probabilities + 1).clip(min=0))
        inputs = np.sqrt(row_norms(self.vectorizer.transform(features), squared=True) + 1)
        return (probabilities * residuals).sum(axis=1) * inputs

    def bagged(self, data: TrainingSet, repeats: Integers) -> Callable[[Features], Integers]:
        """The votes of a member per row of `repeats`. Each starts from this model, fitted on `data`."""
        start, y = np.vstack([self.weights, self.intercepts]).T, np.searchsorted(self.seen, data.y)
        weights = bagged_weights(self._matrix(data.features), y, repeats, start, self.c)
        stacked, members = np.concatenate(weights).T, copy(self)
        members.weights, members.intercepts = np.ascontiguousarray(stacked[:-1]), stacked[-1]
        return members._votes

    def _fit(self, x: Matrix, y: Integers, seed: int) -> None:
        rows, columns = x.shape
        if len(self.seen) == 2 and not sparse.issparse(x) and (rows + columns) * columns**2 <= NEWTON_WORK:
            weights = newton_weights(x, y, self.c)[:, None]
        else:
            fitted = LogisticRegression(C=self.c, max_iter=200).fit(x, y)
            weights = np.vstack([fitted.coef_.T, fitted.intercept_])
        self.weights, self.intercepts = np.ascontiguousarray(weights[:-1], np.float32), weights[-1]

    def _proba(self, x: Matrix) -> Floats:
        return from_decisions(x @ self.weights + self.intercepts)

    def _votes(self, features: Features) -> Integers:
        decisions = self._matrix(features) @ self.weights
        if len(self.seen) == 2:
            second = np.ascontiguousarray(decisions.T) > -self.intercepts[:, None]
            return np.where(second, self.seen[1], self.seen[0])
        return self.seen[
            (decisions + self.intercepts).reshape(len(features), -1, len(self.seen)).argmax(axis=2).T
        ]
