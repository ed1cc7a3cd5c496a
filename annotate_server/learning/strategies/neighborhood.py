"""Uncertainty, weighted by where an item lies among the others."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min

from annotate_server.learning.protocols import Model, Situation
from annotate_server.learning.strategies.ranking import Ranking
from annotate_server.learning.strategies.uncertainty import closeness, entropy
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.models.coordinates import Coordinates

DENSITY_SAMPLE = 500
BATCHES_SPREAD = 5


class InformationDensity(Ranking):
    """Entropy times the mean similarity to the pool, to the power `beta` (Settles and Craven 2008).

    Cost: items times a sample of 500.
    """

    def __init__(self, beta: float = 1.0) -> None:
        self.beta = beta

    def prepare(self, situation: Situation, model: Model) -> None:
        pool = situation.data.pool
        self.coordinates = Coordinates.of(pool)
        self.others = self.coordinates.transform(pool.sample(DENSITY_SAMPLE) or situation.data.features)

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        density = self.coordinates.similarity(self.coordinates.transform(features), self.others).mean(axis=1)
        return entropy(probabilities) * density**self.beta


class DistantMargin(Ranking):
    """The `Margin` score times one minus the similarity to the nearest labeled item.

    After the runner-up of the 2010 challenge (Guyon et al. 2011). In the first batches each pick counts as
    labeled for those after it. Cost: items times labels.
    """

    def prepare(self, situation: Situation, model: Model) -> None:
        self.coordinates = Coordinates.of(situation.data.pool)
        self.labeled = self.coordinates.transform(situation.data.features)

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return closeness(probabilities) * self._remoteness(self.coordinates.transform(features))

    def head(self, features: Features, scores: Floats, ranked: Integers, size: int) -> Integers:
        points = self.coordinates.transform(features)[ranked]
        remoteness = self._remoteness(points)
        uncertainty = scores[ranked] / np.maximum(remoteness, 1e-12)
        picks: list[int] = []
        for _ in range(min(size, len(ranked), BATCHES_SPREAD * self.batch_size)):
            worth = uncertainty * remoteness
            worth[picks] = -1
            picks.append(int(worth.argmax()))
            squares = np.square(points - points[picks[-1]]).sum(axis=1)
            remoteness = np.minimum(remoteness, -np.expm1(-squares / self.coordinates.spread))
        return ranked[picks]

    def _remoteness(self, points: Floats) -> Floats:
        distances = pairwise_distances_argmin_min(points, self.labeled)[1]
        return -np.expm1(-(distances**2) / self.coordinates.spread)
