"""Strategies that try each label of each item of a random sub-pool, and see what the model would become."""

from dataclasses import replace

import numpy as np

from annotate_server.learning.protocols import Model, Situation
from annotate_server.learning.strategies.ranking import Ranking
from annotate_server.learning.strategies.uncertainty import entropy
from annotate_server.predicting.inputs.features import Features, Floats, Integers

LABELS_TRIED = 3  # the likeliest ones
POOL_KEPT = 1_000  # rows; the fitted strategy is stored and carries them along


class _Lookahead(Ranking):
    """Scores are random, so the best-scored candidates are a random sub-pool; `order` does the work.

    Cost: up to three fits per item of the sub-pool.
    """

    def __init__(self, sub_pool: int = 100) -> None:
        self.sub_pool = sub_pool

    def prepare(self, situation: Situation, model: Model) -> None:
        self.data = replace(situation.data, pool=situation.data.pool.sample(POOL_KEPT))
        self.new_model = situation.new_model

    def score(self, features: Features) -> Floats:
        return self.rng(features).random(len(features))

    def head(self, features: Features, scores: Floats, ranked: Integers, size: int) -> Integers:
        rows = ranked[: self.sub_pool]
        best = rows[np.argsort(self.expected_losses(features.take(rows)), kind="stable")]
        # Items that were tried and did worst are ranked last, after those that were never tried.
        kept = max(min(self.batch_size, len(rows)), len(rows) // 4)
        return np.concatenate([best[:kept], ranked[self.sub_pool :], best[kept:]])

    def expected_losses(self, sub_pool: Features) -> Floats:
        """The loss after labeling each item, averaged over its label as the model now predicts it."""
        assert self.model is not None
        joined, labeled = Features.concatenate([self.data.features, sub_pool]), len(self.data.y)
        losses = np.zeros(len(sub_pool))
        for item, chances in enumerate(self.model.predict_proba(sub_pool)):
            features = joined.take(np.append(np.arange(labeled), labeled + item))
            labels = [label for label in np.argsort(-chances)[:LABELS_TRIED] if chances[label] > 0]
            futures = [replace(self.data, features=features, y=np.append(self.data.y, y)) for y in labels]
            outcomes = [self.loss(self.new_model().fit(future), sub_pool) for future in futures]
            losses[item] = np.average(outcomes, weights=chances[labels])
        return losses

    def loss(self, model: Model, sub_pool: Features) -> float:
        raise NotImplementedError


class ExpectedError(_Lookahead):
    """Expected error reduction (Roy and McCallum 2001): the loss is the mean entropy over the sub-pool."""

    def loss(self, model: Model, sub_pool: Features) -> float:
        return float(entropy(model.predict_proba(sub_pool)).mean())


class LogGain(_Lookahead):
    """Log gain, as in the PyAL library: the loss is the mean log loss of the labels known so far."""

    def loss(self, model: Model, sub_pool: Features) -> float:
        fits = model.predict_proba(self.data.features)[np.arange(len(self.data.y)), self.data.y]
        return -float(np.log(fits.clip(min=1e-12)).mean())
