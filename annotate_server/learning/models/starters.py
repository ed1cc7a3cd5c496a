"""Semi-supervised models for the first hundred labels or so. They work from a single one."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.semi_supervised import SelfTrainingClassifier

from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.models.coordinates import SAMPLE, Coordinates, GraphCoordinates

CLUSTERS = 20


class _Starter:
    """Logistic regression on coordinates that were learned from the pool.

    While all labels are of one class, the half of the pool that lies farthest from them stands for the rest.
    """

    classes_needed = 1
    space: Any = Coordinates

    def fit(self, data: TrainingSet) -> Self:
        self.n_classes, self.coordinates = data.n_classes, self.space.of(data.pool)
        self.seen, y = np.unique(data.y, return_inverse=True)
        x = self.coordinates.transform(data.features)
        pool = self.coordinates.transform(data.pool.sample(SAMPLE)) if len(data.pool) else x
        if len(self.seen) == 1:
            distances = pairwise_distances_argmin_min(pool, x)[1]
            rest = pool[distances >= np.median(distances)]
            x, y = np.vstack([x, rest]), np.append(y, np.ones(len(rest), int))
        logistic = LogisticRegression(class_weight="balanced" if len(self.seen) == 1 else None, max_iter=200)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            self.fitted = self._trained(logistic, x, y, pool, data)
        return self

    def predict_proba(self, features: Features) -> Floats:
        probabilities = np.zeros((len(features), self.n_classes))
        if not len(features):
            return probabilities
        known = self.fitted.predict_proba(self.coordinates.transform(features).astype(float))
        if len(self.seen) == 1:
            probabilities[:] = known[:, 1:] / (self.n_classes - 1)
        probabilities[:, self.seen] = known[:, : len(self.seen)]
        return probabilities

    def _trained(self, logistic: Any, x: Floats, y: Integers, pool: Floats, data: TrainingSet) -> Any:
        return logistic.fit(x, y)


class Spectral(_Starter):
    """Learns on the smoothest eigenvectors of the pool's neighbor graph (Belkin and Niyogi 2004)."""

    space = GraphCoordinates


class ClusterAndLabel(_Starter):
    """Items of a k-means cluster take the class of its labels, if these agree (Zhu and Goldberg 2009).

    Together the guesses weigh as much as one label per cluster, so real labels soon outweigh them.
    """

    def _trained(self, logistic: Any, x: Floats, y: Integers, pool: Floats, data: TrainingSet) -> Any:
        def clustered(_: Features) -> KMeans:
            return KMeans(min(CLUSTERS, len(pool)), random_state=0).fit(pool)

        clusters = data.pool.derived(KMeans, clustered) if len(data.pool) else clustered(data.pool)
        labeled = len(data.y)
        found = np.zeros((clusters.n_clusters, y.max() + 1), bool)
        found[clusters.predict(x[:labeled]), y[:labeled]] = True
        guessed = (found.sum(axis=1) == 1)[clusters.labels_]
        homes = clusters.labels_[guessed]
        weights = np.append(np.ones(len(y)), 1 / np.bincount(homes)[homes])
        return logistic.fit(np.vstack([x, pool[guessed]]), np.append(y, found.argmax(axis=1)[homes]), weights)


class SelfTraining(_Starter):
    """Takes its own surest predictions on the pool for labels, three times over (Yarowsky 1995)."""

    def _trained(self, logistic: Any, x: Floats, y: Integers, pool: Floats, data: TrainingSet) -> Any:
        # Unbalanced, the larger class would gain most guesses in each round and swallow the other.
        training = SelfTrainingClassifier(
            logistic.set_params(class_weight="balanced"), threshold=0.9, max_iter=3
        )
        return training.fit(np.vstack([x, pool]), np.append(y, np.full(len(pool), -1))).estimator_
