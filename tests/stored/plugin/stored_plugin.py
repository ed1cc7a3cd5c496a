"""A plug-in that uses only public names. Stored models hold its objects, so it must never change."""

import numpy as np
from scipy.special import softmax

from annotate_server.learning.matrices import Vectorizer
from annotate_server.learning.strategies.ranking import Ranking


class NearestMean:
    def fit(self, data):
        self.vectorizer = Vectorizer.of(data.pool)
        self.data = data
        return self

    def predict_proba(self, features):
        known, new = self.vectorizer.transform(self.data.features), self.vectorizer.transform(features)
        means = np.array([known[self.data.y == each].mean(axis=0) for each in range(self.data.n_classes)])
        return softmax(-np.square(new[:, None] - means).sum(axis=2), axis=1)


class Gini(Ranking):
    def worth(self, features, probabilities):
        return 1 - (probabilities**2).sum(axis=1)
