"""Strategies that look at the model's parameters, and so work only with a model that shows them."""

from typing import Any

import numpy as np

from annotate_server.learning.protocols import Model
from annotate_server.learning.strategies.ranking import Ranking
from annotate_server.predicting.inputs.features import Features, Floats


class PosteriorVariance(Ranking):
    """The variance of the class probabilities under the parameters' posterior (Guyon et al. 2011, section 3).

    By Monte Carlo, summed over the classes. Cost: one prediction per draw.
    """

    model: Any

    def __init__(self, draws: int = 32) -> None:
        self.draws = draws

    def objection(self, model: Model, n_classes: int) -> str | None:
        if hasattr(model, "sampled_proba"):
            return None
        return "it needs a model with a posterior over its parameters, such as 'naive-bayes'"

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        rng = np.random.default_rng(self.seed)  # every shard gets the same draws
        sums, squares = np.zeros_like(probabilities), np.zeros_like(probabilities)
        for _ in range(self.draws):
            deviations = self.model.sampled_proba(features, rng) - probabilities
            sums += deviations
            squares += deviations**2
        return (squares / self.draws - (sums / self.draws) ** 2).sum(axis=1)


class ExpectedChange(Ranking):
    """The expected length of the gradient that an item's label would add (Settles, Craven and Ray 2007).

    Cost: one prediction per item.
    """

    model: Any

    def objection(self, model: Model, n_classes: int) -> str | None:
        if hasattr(model, "expected_gradient_length"):
            return None
        return "it needs a model that is trained along a gradient, such as 'logistic'"

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return self.model.expected_gradient_length(features, probabilities)
