"""Kernel ridge regression and the support vector machine."""

from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.extmath import row_norms

from annotate_server.learning.models.classifier import MatrixModel, from_decisions
from annotate_server.predicting.inputs.features import Floats, Integers
from annotate_server.predicting.inputs.matrices import Matrix

PENALTIES = np.logspace(-4, 2, 13)  # relative to the mean squared length of a row
SLOPES = np.geomspace(1, 16, 9)
LANDMARKS = 2_000


class KernelRidge(MatrixModel):
    """Least squares on targets of -1 and 1, with the penalty that minimizes PRESS (Allen 1974).

    PRESS is the exact leave-one-out error; the same predictions set the slope of the probabilities.
    Cost: the cube of the labels or of the columns, whichever are fewer. If both pass `LANDMARKS`, the kernel
    is approximated on that many labels (Williams and Seeger 2001).
    """

    most_columns = 50_000

    def __init__(self, kernel: Literal["linear", "rbf"] = "linear") -> None:
        self.kernel = kernel

    def _fit(self, x: Matrix, y: Integers, seed: int) -> None:
        x, self.lift = x.astype(float), None
        if self.kernel != "linear" or min(x.shape) > LANDMARKS:
            width = {"gamma": 0.5 / _mean_square(x)} if self.kernel == "rbf" else {}
            self.lift = Nystroem(self.kernel, n_components=min(len(y), LANDMARKS), random_state=0, **width)
            x = self.lift.fit_transform(x)
        targets = np.where(y[:, None] == np.arange(y.max() + 1), 1.0, -1.0)
        targets = targets[:, 1:] if targets.shape[1] == 2 else targets
        # With a scorer RidgeCV keeps its leave-one-out predictions, and not just their errors.
        ridge = RidgeCV(PENALTIES * _mean_square(x), scoring=_less_press, store_cv_results=True).fit(
            x, targets
        )
        self.penalty = ridge.alpha_
        self.weights, self.intercepts = np.atleast_2d(ridge.coef_).T, ridge.intercept_
        left_out = ridge.cv_results_[..., list(ridge.alphas).index(ridge.alpha_)].reshape(targets.shape)
        fits = [
            np.log(from_decisions(slope * left_out)[np.arange(len(y)), y] + 1e-3).sum() for slope in SLOPES
        ]
        self.slope = SLOPES[np.argmax(fits)]

    def _proba(self, x: Matrix) -> Floats:
        lifted = self.lift.transform(x.astype(float)) if self.lift else x
        return from_decisions(self.slope * (lifted @ self.weights + self.intercepts))


class SupportVectors(MatrixModel):
    """An SVM (Boser, Guyon and Vapnik 1992): linear on text, with an RBF kernel on tables.

    Its probabilities rise with the distance from the boundary, and are not calibrated.
    Cost on tables: about the square of the labels to fit, and items times support vectors to predict.
    """

    most_columns = 50_000

    def __init__(self, c: float = 1.0) -> None:
        self.c = c

    def _fit(self, x: Matrix, y: Integers, seed: int) -> None:
        machine = LinearSVC(C=self.c, random_state=0) if sparse.issparse(x) else SVC(C=self.c)
        self.machine = machine.fit(x, y)

    def _proba(self, x: Matrix) -> Floats:
        return from_decisions(2 * self.machine.decision_function(x))


def _mean_square(x: Matrix) -> float:
    return float(row_norms(x, squared=True).mean()) or 1.0


def _less_press(identity: RidgeCV, predictions: Floats, targets: Floats) -> float:
    return -float(np.square(np.ravel(predictions) - np.ravel(targets)).sum())
