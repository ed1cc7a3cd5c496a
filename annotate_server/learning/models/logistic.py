"""L2-penalized logistic regression."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from annotate_server.learning.features import Floats, Integers
from annotate_server.learning.matrices import Matrix
from annotate_server.learning.models.classifier import MatrixModel, from_decisions


class Logistic(MatrixModel):
    """Multinomial logistic regression by L-BFGS. Cost of a step: stored values times classes."""

    def __init__(self, c: float = 1.0) -> None:
        self.c = c

    def _fit(self, x: Matrix, y: Integers, seed: int) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            fitted = LogisticRegression(C=self.c, max_iter=200).fit(x, y)
        self.weights = np.ascontiguousarray(fitted.coef_.T, np.float32)
        self.intercepts = fitted.intercept_

    def _proba(self, x: Matrix) -> Floats:
        return from_decisions(x @ self.weights + self.intercepts)
