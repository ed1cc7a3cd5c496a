"""What the built-in strategies share, and the simplest of them."""

from typing import Self

import numpy as np

from annotate_server.learning.protocols import Model, Situation
from annotate_server.predicting.inputs.features import Features, Floats, Integers


class Ranking:
    """A base for strategies: picks at random until there is a model, and then by `worth`."""

    model: Model | None

    def fit(self, situation: Situation) -> Self:
        self.model, self.batch_size = situation.model, situation.batch_size
        self.seed = [situation.data.seed % 2**63, len(situation.data.y)]
        if situation.model is not None:
            self.prepare(situation, situation.model)
        return self

    def score(self, features: Features) -> Floats:
        if self.model is None or not len(features):
            return self.rng(features).random(len(features))
        return self.worth(features, self.model.predict_proba(features))

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        # Ties fall at random: a committee has few distinct scores, and files are often sorted.
        shuffled = self.rng(features).permutation(len(scores))
        ranked = shuffled[np.argsort(-scores[shuffled], kind="stable")]
        if self.model is None or min(size, len(ranked)) < 1:
            return ranked[:size]
        head = self.head(features, scores, ranked, size)
        if len(head) >= size:
            return head[:size]
        return np.concatenate([head, ranked[~np.isin(ranked, head)]])[:size]

    @property
    def by_score_alone(self) -> bool:
        """Whether `order` only sorts, so that it needs no more candidates than it returns."""
        return type(self).head is Ranking.head and type(self).order is Ranking.order

    def prepare(self, situation: Situation, model: Model) -> None:
        """Keep what `worth` and `head` will need."""

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        """The worth of labeling each item, given the model's probabilities for it."""
        raise NotImplementedError

    def head(self, features: Features, scores: Floats, ranked: Integers, size: int) -> Integers:
        """The rows that go first. The others follow as `ranked` by score."""
        return ranked

    def rng(self, features: Features) -> np.random.Generator:
        """Repeatable, yet different for each shard and each round."""
        return np.random.default_rng([*self.seed, int(features.digests.sum())])


class Random(Ranking):
    """Every item is as likely as any other."""

    def fit(self, situation: Situation) -> Self:
        super().fit(situation).model = None
        return self
