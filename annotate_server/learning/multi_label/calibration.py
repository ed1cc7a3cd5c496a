"""From scores to a probability for each class on its own."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from annotate_server.predicting.inputs.features import Floats, Mask

# Standard deviations before any label: of the shared slope's logarithm, a class's departure from it, and an offset.
SLOPE_DOUBT, CLASS_DOUBT, OFFSET_DOUBT = 1.0, 0.4, 2.0


class Calibration:
    """A logistic curve per class (Platt 1999), whose slopes are pulled toward a shared one.

    A class with three examples can't tell its own slope. Cost: at most 60 passes over the scores.
    """

    def __init__(self, scores: Floats, actual: Mask, every_label: Mask) -> None:
        """`scores` were made without the labels `actual`. `every_label` gives each class's share."""
        share = (every_label.sum(axis=0) + 0.5) / (len(every_label) + 1)
        self.center = scores.mean(axis=0)
        # The floor keeps scores that hardly vary from being blown up into a signal.
        self.spread = np.sqrt(scores.var(axis=0) + 0.01 * share * (1 - share))
        standard, size = (scores - self.center) / self.spread, len(share)
        doubts = np.repeat([SLOPE_DOUBT, CLASS_DOUBT, OFFSET_DOUBT], [1, size, size])

        def curves(values: Floats) -> tuple[Floats, Floats]:
            return np.exp(values[0] + values[1 : size + 1]), logit(share) + values[size + 1 :]

        def loss(values: Floats) -> tuple[float, Floats]:
            slopes, offsets = curves(values)
            odds = slopes * standard + offsets
            errors = expit(odds) - actual
            by_slope = (errors * standard).sum(axis=0) * slopes
            gradient = np.concatenate([[by_slope.sum()], by_slope, errors.sum(axis=0)])
            misfit = np.sum(np.logaddexp(0, odds) - odds * actual)
            return misfit + np.sum((values / doubts) ** 2) / 2, gradient + values / doubts**2

        bounds = [(-6 * doubt, 6 * doubt) for doubt in doubts]
        found = minimize(
            loss, np.zeros(len(doubts)), jac=True, bounds=bounds, options={"maxfun": 60, "ftol": 1e-6}
        )
        self.slopes, self.offsets = curves(found.x)

    def probabilities(self, scores: Floats) -> Floats:
        return expit(self.slopes * (scores - self.center) / self.spread + self.offsets)
