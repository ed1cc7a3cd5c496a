"""Naive Bayes with a distribution for each type of column."""

from typing import Self

import numpy as np

from annotate_server.learning.features import Features, Floats
from annotate_server.learning.models.classifier import from_decisions
from annotate_server.learning.models.distributions import Bernoulli, Categorical, Gaussian, Multinomial
from annotate_server.learning.protocols import TrainingSet


class NaiveBayes:
    """Gaussian numbers, Bernoulli 0/1 columns, categorical categories and multinomial words, in one table.

    A missing number is left out of the product. Cost: stored values times classes, to fit and to predict.
    """

    def __init__(self, smoothing: float = 1.0) -> None:
        self.smoothing = smoothing

    def fit(self, data: TrainingSet) -> Self:
        members = (data.y == np.arange(data.n_classes)[:, None]).astype(np.float32)
        self.counts = members.sum(axis=1, dtype=float)
        kinds = [kind for kind in (Gaussian, Bernoulli, Categorical, Multinomial) if kind.applies(data.pool)]
        self.parts = [kind(data.features, members, data.pool, self.smoothing) for kind in kinds]
        return self

    def predict_proba(self, features: Features) -> Floats:
        return self._proba(features, self.counts + self.smoothing, None)

    def sampled_proba(self, features: Features, rng: np.random.Generator) -> Floats:
        """The probabilities under one draw of all parameters from their posterior."""
        return self._proba(features, rng.gamma(self.counts + self.smoothing), rng)

    def _proba(self, features: Features, prior: Floats, rng: np.random.Generator | None) -> Floats:
        unseen = (self.counts == 0) & self.counts.any()
        joint = np.tile(np.where(unseen, -np.inf, np.log(prior)), (len(features), 1))
        for part in self.parts:
            joint += part.log_likelihood(features, rng)
        return from_decisions(joint)
