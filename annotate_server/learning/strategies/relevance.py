"""Finding the items of one class, rather than teaching the model."""

import numpy as np

from annotate_server.learning.protocols import Model, Situation
from annotate_server.learning.strategies.ranking import Ranking
from annotate_server.predicting.inputs.features import Features, Floats

POOL_READ = 1_000


class Relevance(Ranking):
    """The probability of the positive class (Lewis and Gale 1994). Cost: one prediction per item.

    If no class is named, it is the labeled class that the model finds rarest in the pool. Counting labels
    would not do: a search that works soon has more positives than negatives.
    """

    holds_reserve = False

    def prepare(self, situation: Situation, model: Model) -> None:
        data = situation.data
        if data.positive is not None:
            self.positive = data.positive
        else:
            seen = np.unique(data.y)
            shares = model.predict_proba(data.pool.sample(POOL_READ)).sum(axis=0)
            self.positive = int(seen[shares[seen].argmin()])

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return probabilities[:, self.positive]
