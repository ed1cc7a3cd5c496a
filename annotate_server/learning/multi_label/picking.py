"""Strategies in a multi-label project. They see each item as one question with two answers."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from annotate_server.learning.multi_label.model import MultiLabelModel
from annotate_server.learning.protocols import Situation, TrainingSet
from annotate_server.predicting.inputs.features import Features, Floats

STRATEGIES = ("auto", "random", "least-confidence", "margin", "entropy", "weighted-uncertainty")
"""Those that need nothing of a model but its doubt about an item."""


@dataclass
class Doubt:
    """A two-class model whose margin is the chance that none of an item's classes falls on the wrong side."""

    model: MultiLabelModel

    def fit(self, data: TrainingSet) -> Self:
        self.model.fit(data)
        return self

    def predict_proba(self, features: Features) -> Floats:
        probabilities, thresholds = self.model.predict_proba(features), self.model.thresholds
        # Odds are divided by those of the threshold, so that a rare class can be a close call too.
        yes, no = probabilities * (1 - thresholds), (1 - probabilities) * thresholds
        wrong = np.minimum(yes, no) / (yes + no + 1e-12) * self.model.seen
        doubt = (1 - (1 - wrong).prod(axis=1)) / 2
        return np.column_stack([1 - doubt, doubt])


def situation(data: TrainingSet, model: MultiLabelModel | None, batch_size: int) -> Situation:
    first_classes = replace(data, y=data.y.argmax(axis=1))
    return Situation(
        first_classes, Doubt(model) if model else None, partial(Doubt, MultiLabelModel()), batch_size
    )
