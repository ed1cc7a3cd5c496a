"""Predicts one class for each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add
from typing import Protocol, runtime_checkable

import numpy as np

from ..inputs.features import Features, Floats, Integers
from ..predictor import Prediction, Probabilistic, by_name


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

    def predict(self, features: Features) -> tuple[Integers, Floats]:
        probabilities = self.model.predict_proba(features.resized(self.widths))
        return decide(self.rule or self.model, probabilities), probabilities

    def confidences(self, predicted: Integers, probabilities: Floats) -> Floats:
        return probabilities[np.arange(len(predicted)), predicted]

    def named(self, names: Sequence[str], predicted: Integers, probabilities: Floats) -> list[Prediction]:
        """The probabilities of merged classes add up."""
        rows = zip(predicted, probabilities.tolist(), strict=True)
        return [Prediction(names[best], by_name(names, row, add)) for best, row in rows]


def decide(model: Probabilistic | Rule, probabilities: Floats) -> Integers:
    """The classes by the model's own rule if it has one, and otherwise the likeliest."""
    return model.decide(probabilities) if isinstance(model, Rule) else probabilities.argmax(axis=1)
