"""The strategy `auto`."""

from typing import Self

import numpy as np

from annotate_server.learning.auto.diversity import covering, places
from annotate_server.learning.auto.repeats import earlier_copies
from annotate_server.learning.protocols import Situation, TrainingSet
from annotate_server.predicting.auto.views import Space
from annotate_server.predicting.inputs.features import Features, Floats, Integers

DUPLICATE = -1.0  # the score of a copy that is not worth a label; all others are from 0 to 1
COPIES_SCORED = 10  # per shard: several, since some may be in the reserve or skipped
MOST_COMPARED = 1_000
MOST_SPREAD = 60
LABELED_READ = 500


class AutoStrategy:
    """Explores the pool until there is a model, and then spreads its picks over the smallest margins.

    Cost: one prediction per item, and `covering` on a shortlist of at most `MOST_COMPARED`.
    """

    def fit(self, situation: Situation) -> Self:
        data = situation.data
        self.model = situation.model
        self.seed = [data.seed % 2**63, len(data.y)]
        self.space, self.labeled = Space.of(data.pool), np.unique(data.features.digests)
        self.covered = places(self.space.views(data.features.sample(LABELED_READ)))
        self.shortlist = MOST_COMPARED if self.model is None else _shortlist(data, situation.batch_size)
        return self

    def score(self, features: Features) -> Floats:
        if self.model is None or not len(features):
            scores = np.random.default_rng([*self.seed, int(features.digests.sum())]).random(len(features))
        else:
            probabilities = self.model.predict_proba(features)
            if hasattr(self.model, "weighted"):
                probabilities = self.model.weighted(probabilities)
            second, first = np.sort(probabilities, axis=1)[:, -2:].T
            scores = 1 - (first - second)
        # Thousands of copies of one doubtful item would leave no room for other candidates.
        spare = np.isin(features.digests, self.labeled) | (earlier_copies(features.digests) >= COPIES_SCORED)
        return np.where(spare, DUPLICATE, scores)

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        ranked = np.argsort(-scores, kind="stable")
        digests = features.digests[ranked]
        fresh = (earlier_copies(digests) == 0) & ~np.isin(digests, self.labeled)
        ranked, copies = ranked[fresh], ranked[~fresh]
        points = places(self.space.views(features.take(ranked[: self.shortlist])))
        # While one class is all there is, the others are likely to lie far from what was labeled.
        remoteness = 2 if self.model is None and len(self.covered) else 0
        head = covering(points, self.covered, min(size, MOST_SPREAD), remoteness)
        return np.concatenate([ranked[head], np.delete(ranked, head), copies])[:size]


def _shortlist(data: TrainingSet, batch_size: int) -> int:
    """More classes have more boundaries to spread over, and margins say nothing of the classes not yet found."""
    usual = batch_size * (6 + data.n_classes / 2)
    unseen = 1 - len(np.unique(data.y)) / data.n_classes
    searching = MOST_COMPARED * unseen if len(data.y) < 10 * data.n_classes else 0
    return int(min(usual + searching, MOST_COMPARED))
