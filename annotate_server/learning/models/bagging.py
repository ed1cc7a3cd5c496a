"""Fits all members of a bagged logistic regression at once, which scikit-learn has no way to do."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy import sparse

from annotate_server.predicting.inputs.features import Floats, Integers
from annotate_server.predicting.inputs.matrices import Matrix

TOLERANCE = 1e-4  # on the mean gradient, as in scikit-learn
MOST_STEPS, MOST_HALVINGS, MEMORY = 100, 12, 5


def bagged_weights(x: Matrix, y: Integers, repeats: Integers, start: Floats, c: float) -> Floats:
    """Weights by member, class and column, with the intercept last. Two classes share one row, as in `start`.

    A member counts each item as often as its row of `repeats` says. A step costs two matrix products.
    """
    ones = np.ones((len(y), 1), np.float32)
    x = sparse.hstack([x, ones], format="csr") if sparse.issparse(x) else np.hstack([x, ones])
    shape, counts = (len(repeats), *start.shape), repeats[:, None, :].astype(np.float32)
    targets = (y == np.arange(y.max() + 1)[:, None])[-len(start) :].astype(np.float32)
    penalty = np.tile(np.append(np.full(x.shape[1] - 1, 1 / c), 0), len(start)).astype(np.float32)

    def objective(flat: Floats) -> tuple[Floats, Floats]:
        logits = np.ascontiguousarray((x @ flat.reshape(-1, x.shape[1]).T).T).reshape(*shape[:2], len(y))
        top = np.maximum(logits, 0) if len(start) == 1 else logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top)
        total = odds + np.exp(-top) if len(start) == 1 else odds.sum(axis=1, keepdims=True)
        losses = np.log(total) + top - (targets * logits).sum(axis=1, keepdims=True)
        residuals = (counts * (odds / total - targets)).reshape(-1, len(y))
        pull = penalty * flat
        value = (counts * losses).sum(axis=(1, 2), dtype=float) + np.vecdot(pull, flat) / 2
        return value, (residuals @ x).reshape(flat.shape) + pull

    first = np.tile(start.ravel().astype(np.float32), (len(repeats), 1))
    return _minimized(objective, first, TOLERANCE * len(y)).reshape(shape)


def _minimized(objective: Callable[[Floats], tuple[Floats, Floats]], at: Floats, tolerance: float) -> Floats:
    """L-BFGS with backtracking (Nocedal and Wright 2006, chapter 7), on one convex problem per row."""
    value, gradient = objective(at)
    history: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=MEMORY)
    scale = 1 / (1 + np.linalg.norm(gradient, axis=1, keepdims=True))
    stalled = np.zeros(len(at), bool)
    for _ in range(MOST_STEPS):
        moving = (np.abs(gradient).max(axis=1) > tolerance) & ~stalled
        if not moving.any():
            break
        step = _direction(gradient, history, scale) * moving[:, None]
        for _ in range(MOST_HALVINGS):
            next_value, next_gradient = objective(at + step)
            too_far = moving & ~(next_value <= value + 1e-4 * np.vecdot(gradient, step))
            if not too_far.any():
                break
            step[too_far] *= 0.3
        stalled |= too_far  # float32 can show no further gain
        change = next_gradient - gradient
        curvature = np.vecdot(step, change)[:, None]
        curved = curvature > 1e-12
        history.append((step, change, curved / np.maximum(curvature, 1e-12)))
        scale = np.where(curved, curvature / np.maximum(np.vecdot(change, change)[:, None], 1e-20), scale)
        at, value, gradient = at + step, next_value, next_gradient
    return at


def _direction(gradient: Floats, history: deque[tuple[Floats, Floats, Floats]], scale: Floats) -> Floats:
    direction, alphas = -gradient, []
    for step, change, rho in reversed(history):
        alphas.append(rho * np.vecdot(step, direction)[:, None])
        direction -= alphas[-1] * change
    direction *= scale
    for step, change, rho in history:
        direction += (alphas.pop() - rho * np.vecdot(change, direction)[:, None]) * step
    return direction
