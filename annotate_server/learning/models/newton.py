"""Two-class logistic regression on a small table, where a library's overhead costs more than the fit.

On 50 to 1,000 rows of 10 to 90 columns, SciPy 1.17's `trust-exact` takes 2 to 4 times as long, and
scikit-learn 1.9's `newton-cholesky` 2 to 7 times. With either, a simulation of the model `logistic` takes
about twice as long. scikit-learn's solver also stops at slightly other weights, which changes some curves.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from annotate_server.predicting.inputs.features import Floats, Integers

MOST_STEPS = 50


def newton_weights(x: Floats, y: Integers, c: float) -> Floats:
    """The weights, with the intercept last, by damped Newton steps (Boyd and Vandenberghe 2004, section 9.5).

    Cost of a step: rows times the square of the columns.
    """
    x = np.column_stack([x, np.ones(len(x))])
    penalty = np.append(np.full(x.shape[1] - 1, 1 / c), 1e-10)

    def loss(weights: Floats) -> float:
        logits = x @ weights
        return np.logaddexp(0, logits).sum() - y @ logits + penalty @ weights**2 / 2

    weights = np.zeros(x.shape[1])
    value = loss(weights)
    for _ in range(MOST_STEPS):
        chances = expit(x @ weights)
        gradient = (chances - y) @ x + penalty * weights
        scaled = x * np.sqrt(chances * (1 - chances))[:, None]
        hessian = cho_factor(scaled.T @ scaled + np.diag(penalty), check_finite=False)
        step = cho_solve(hessian, gradient, check_finite=False)
        if gradient @ step < 1e-4:
            return weights - step
        while (lower := loss(weights - step)) > value:
            step /= 2
        weights, value = weights - step, lower
    return weights
