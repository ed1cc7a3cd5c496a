"""Predicts one class for each item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np

from ..inputs.features import Features, Floats, Integers
from ..predictor import Prediction, Probabilistic

_TINY = 1e-12  # the model may be certain of a class that is left out


@runtime_checkable
class Rule(Protocol):
    """Chooses classes from probabilities. A model that has this method is its own rule."""

    def decide(self, probabilities: Floats) -> Integers: ...


@dataclass(frozen=True)
class Threshold:
    """The positive class from this probability on, and otherwise the likeliest of the others."""

    positive: int
    value: float

    def decide(self, probabilities: Floats) -> Integers:
        others = np.where(np.arange(probabilities.shape[1]) == self.positive, -1, probabilities)
        return np.where(probabilities[:, self.positive] >= self.value, self.positive, others.argmax(axis=1))


@dataclass(frozen=True)
class Leaning:
    """The likeliest class after each probability is multiplied by the weight of its class."""

    weights: Floats

    def decide(self, probabilities: Floats) -> Integers:
        return (probabilities * self.weights).argmax(axis=1)


@dataclass(frozen=True)
class SinglePredictor:
    model: Probabilistic
    widths: dict[str, int]
    rule: Rule | None = None
    """Tuned for the project's measure. Without one, the model decides."""

    groups: list[list[int]] | None = None

    def predict(self, features: Features) -> tuple[Integers, Floats]:
        probabilities = self.model.predict_proba(features.resized(self.widths))
        if self.groups is None:
            return decide(self.rule or self.model, probabilities), probabilities
        totals = np.column_stack([probabilities[:, group].sum(axis=1) for group in self.groups]) + _TINY
        totals /= totals.sum(axis=1, keepdims=True)
        # The rule knows the learned classes, so each group stands before it as its first member.
        first, as_learned = [group[0] for group in self.groups], np.zeros_like(probabilities)
        as_learned[:, first] = totals
        chosen = decide(self.rule or self.model, as_learned)[:, None] == first
        return np.where(chosen.any(axis=1), chosen.argmax(axis=1), totals.argmax(axis=1)), totals

    def regrouped(self, groups: list[list[int]]) -> "SinglePredictor":
        """The probabilities of a group add up, and the groups share out those of the classes that are left out."""
        return replace(self, groups=groups)

    def confidences(self, predicted: Integers, probabilities: Floats) -> Floats:
        return probabilities[np.arange(len(predicted)), predicted]

    def named(self, names: Sequence[str], predicted: Integers, probabilities: Floats) -> list[Prediction]:
        rows = zip(predicted, probabilities.tolist(), strict=True)
        return [Prediction(names[best], dict(zip(names, row, strict=True))) for best, row in rows]


def decide(model: Probabilistic | Rule, probabilities: Floats) -> Integers:
    """The classes by the model's own rule if it has one, and otherwise the likeliest."""
    return model.decide(probabilities) if isinstance(model, Rule) else probabilities.argmax(axis=1)
