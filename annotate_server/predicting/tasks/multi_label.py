"""Predicts a set of classes for each item, as a mask of items by classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ..inputs.features import Features, Floats, Mask
from ..predictor import Prediction, Probabilistic


class ClassSetModel:
    """Chooses each class whose probability is above that class's threshold."""

    scorer: Probabilistic
    seen: Mask
    thresholds: Floats
    never_empty: bool

    def predict_proba(self, features: Features) -> Floats:
        """A row need not sum to 1."""
        return self.scorer.predict_proba(features) if len(features) else np.empty((0, len(self.seen)))

    def decide(self, probabilities: Floats) -> Mask:
        chosen = (probabilities > self.thresholds) & self.seen
        if self.never_empty:
            empty = np.flatnonzero(~chosen.any(axis=1))
            chosen[empty, (probabilities[empty] * self.seen).argmax(axis=1)] = True
        return chosen


class PerClassModels:
    """A two-class model for each class. A class without one gets its share of the labels as its probability."""

    shares: Floats
    models: dict[int, Probabilistic]

    def predict_proba(self, features: Features) -> Floats:
        probabilities = np.tile(self.shares, (len(features), 1))
        for at, model in self.models.items():
            probabilities[:, at] = model.predict_proba(features)[:, 1]
        return probabilities


@dataclass(frozen=True)
class MultiLabelPredictor:
    model: ClassSetModel
    widths: dict[str, int]

    groups: list[list[int]] | None = None

    def predict(self, features: Features) -> tuple[Mask, Floats]:
        probabilities = self.model.predict_proba(features.resized(self.widths))
        return self._by_group(self.model.decide(probabilities)), self._by_group(probabilities)

    def regrouped(self, groups: list[list[int]]) -> "MultiLabelPredictor":
        """A group is as likely as its likeliest member, since a sum could pass 1."""
        return replace(self, groups=groups)

    def _by_group(self, values: np.ndarray) -> np.ndarray:
        return (
            np.column_stack([values[:, each].max(axis=1) for each in self.groups]) if self.groups else values
        )

    def confidences(self, predicted: Mask, probabilities: Floats) -> Floats:
        return confidence(predicted, probabilities)

    def named(self, names: Sequence[str], predicted: Mask, probabilities: Floats) -> list[Prediction]:
        return [
            Prediction(list(compress(names, chosen)), dict(zip(names, row, strict=True)))
            for chosen, row in zip(predicted, probabilities.tolist(), strict=True)
        ]


def confidence(chosen: Mask, probabilities: Floats) -> Floats:
    """The probability that every class of an item is decided rightly, if classes were independent."""
    return np.where(chosen, probabilities, 1 - probabilities).prod(axis=1)
