"""Uncertainty sampling (Lewis and Gale 1994). Cost: one prediction per item."""

import numpy as np
from scipy.special import entr

from annotate_server.learning.strategies.ranking import Ranking
from annotate_server.predicting.inputs.features import Features, Floats


class LeastConfidence(Ranking):
    """One minus the probability of the likeliest class."""

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return 1 - probabilities.max(axis=1)


class Margin(Ranking):
    """One minus the gap between the two likeliest classes."""

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return closeness(probabilities)


class Entropy(Ranking):
    """The entropy of the class probabilities, in nats."""

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return entropy(probabilities)


class WeightedUncertainty(Ranking):
    """Draws items in proportion to their `Margin` score (Saar-Tsechansky and Provost 2004).

    Weights over exponential noise sort into such a draw (Efraimidis and Spirakis 2006), across shards too.
    """

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return closeness(probabilities) / self.rng(features).exponential(size=len(features))


def closeness(shares: Floats) -> Floats:
    """One minus the gap between each row's two largest shares."""
    if shares.shape[1] == 2:
        return 2 * np.minimum(shares[:, 0], shares[:, 1])
    second, first = np.partition(shares, -2, axis=1)[:, -2:].T
    return 1 - first + second


def entropy(shares: Floats) -> Floats:
    return entr(shares).sum(axis=1)
