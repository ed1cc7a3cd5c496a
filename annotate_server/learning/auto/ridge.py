"""Penalized least squares on one-hot targets, and the linear members that use it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import row_norms

from annotate_server.predicting.auto.views import Views
from annotate_server.predicting.inputs.features import Floats, Integers
from annotate_server.predicting.inputs.matrices import Matrix, used_columns

EXACT = 1_000  # labels; past it the solutions are iterative or of low rank
MOST_WEIGHTS = 600_000  # per view
ITERATIONS = 25


def solve(kernel: Floats, targets: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Coefficients, and exact leave-one-out predictions (Allen 1974). Cost: the cube of the labels.

    A constant is added to the kernel, so the intercept is the sum of the coefficients.
    """
    system = kernel.astype(float) + 1
    system.flat[:: len(system) + 1] += penalty
    root = linalg.lapack.dtrtri(
        linalg.cholesky(system.T, overwrite_a=True, check_finite=False), overwrite_c=1
    )[0]
    coefficients = root @ (root.T @ targets)
    return coefficients, targets - coefficients / row_norms(root, squared=True)[:, None]


@dataclass
class LinearRidge:
    """A linear model on some views side by side. Past `EXACT` labels the cost is linear in the stored values."""

    name: str
    shares: dict[str, float]
    penalty: float
    exact = True

    def fit(self, views: Views, targets: Floats) -> Self:
        most = MOST_WEIGHTS // targets.shape[1] if len(views) > EXACT else None
        self.columns = {name: used_columns(views.matrices[name], most) for name in self.shares}
        blocks = {name: views.matrices[name][:, columns] for name, columns in self.columns.items()}
        if len(views) <= EXACT:
            kernel = sum(share * views.products(name) for name, share in self.shares.items())
            coefficients, self.left_out = solve(np.asarray(kernel), targets, self.penalty)
            self.intercept = coefficients.sum(axis=0)
        else:
            self.intercept = targets.mean(axis=0)
            coefficients = self._iterated(blocks, (targets - self.intercept).astype(np.float32))
        single = coefficients.astype(np.float32)
        self.weights = {name: self.shares[name] * (block.T @ single) for name, block in blocks.items()}
        return self

    def scores(self, views: Views) -> Floats:
        parts = (
            _product(views.matrices[name], self.columns[name], self.weights[name]) for name in self.shares
        )
        return sum(parts, self.intercept)

    def _iterated(self, blocks: dict[str, Matrix], targets: Floats) -> Floats:
        """Conjugate gradients (Hestenes and Stiefel 1952) on all classes at once."""
        solution, residual, direction = np.zeros_like(targets), targets.copy(), targets.copy()
        size = np.square(residual).sum(axis=0)
        for _ in range(ITERATIONS):
            # Few iterations are themselves a penalty, but too weak a one for noisy labels.
            image = max(self.penalty, 0.5) * direction
            for name, block in blocks.items():
                image += self.shares[name] * (block @ (block.T @ direction))
            step = size / ((direction * image).sum(axis=0) + 1e-20)
            solution += step * direction
            residual -= step * image
            size, before = np.square(residual).sum(axis=0), size
            direction = residual + size / (before + 1e-20) * direction
        return solution


def _product(matrix: Matrix, columns: Integers | slice, weights: Floats) -> Floats:
    if isinstance(columns, slice) or weights.shape[1] > 4:
        return matrix[:, columns] @ weights
    # With few classes, spreading the weights out is quicker than cutting the matrix down.
    spread = np.zeros((matrix.shape[1], weights.shape[1]), np.float32)
    spread[columns] = weights
    return matrix @ spread
