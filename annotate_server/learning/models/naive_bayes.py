"""Naive Bayes with a distribution for each type of column."""

from collections.abc import Callable
from typing import Self

import numpy as np

from annotate_server.learning.models.classifier import from_decisions
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.models.distributions import Bernoulli, Categorical, Gaussian, Multinomial


class NaiveBayes:
    """Gaussian numbers, Bernoulli 0/1 columns, categorical categories and multinomial words, in one table.

    A missing number is left out of the product. Cost: stored values times classes, to fit and to predict.
    """

    def __init__(self, smoothing: float = 1.0) -> None:
        self.smoothing = smoothing

    def fit(self, data: TrainingSet) -> Self:
        return self._count(data, np.ones((1, len(data.y)), int))

    def predict_proba(self, features: Features) -> Floats:
        return from_decisions(self._joint(features))

    def sampled_proba(self, features: Features, rng: np.random.Generator) -> Floats:
        """The probabilities under one draw of all parameters from their posterior."""
        return from_decisions(self._joint(features, rng))

    def bagged(self, data: TrainingSet, repeats: Integers) -> Callable[[Features], Integers]:
        """The votes of a member per row of `repeats`. One pass counts them all, as more classes."""
        return NaiveBayes(self.smoothing)._count(data, repeats)._votes

    def _count(self, data: TrainingSet, repeats: Integers) -> Self:
        self.n_classes = data.n_classes
        in_class = data.y == np.arange(data.n_classes)[:, None]
        members = np.concatenate(repeats[:, None, :] * in_class).astype(np.float32)
        self.counts = members.sum(axis=1, dtype=float)
        kinds = [kind for kind in (Gaussian, Bernoulli, Categorical, Multinomial) if kind.applies(data.pool)]
        self.parts = [kind(data.features, members, data.pool, self.smoothing) for kind in kinds]
        return self

    def _joint(self, features: Features, rng: np.random.Generator | None = None) -> Floats:
        prior = rng.gamma(self.counts + self.smoothing) if rng else self.counts + self.smoothing
        unseen = (self.counts == 0) & self.counts.any()
        joint = np.tile(np.where(unseen, -np.inf, np.log(prior)), (len(features), 1))
        for part in self.parts:
            joint += part.log_likelihood(features, rng)
        return joint

    def _votes(self, features: Features) -> Integers:
        return self._joint(features).reshape(len(features), -1, self.n_classes).argmax(axis=2).T
