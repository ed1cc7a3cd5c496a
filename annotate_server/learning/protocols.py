"""What a model and a strategy must offer. Constructors only store their arguments."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self, runtime_checkable

from annotate_server.predicting.inputs.features import Features, Floats, Integers, Mask

POOL_PREDICTED = 2_000
"""Class shares, thresholds, cut-offs and stability go by one sample of the pool, so that it is prepared once."""


@dataclass(frozen=True)
class TrainingSet:
    """All that a model may learn from."""

    features: Features
    y: Integers
    """The class of each row, from 0 to `n_classes - 1`. Some classes may not have been seen yet."""
    n_classes: int
    pool: Features
    """A random sample of all items, without labels: for scaling, term weights and semi-supervised models."""
    seed: int = 0
    positive: int | None = None
    """The class that the user is looking for, if there is one."""

    def take(self, rows: Integers | Mask) -> "TrainingSet":
        return replace(self, features=self.features.take(rows), y=self.y[rows])


class Model(Protocol):
    """A classifier over `Features`. Once fitted it must survive pickling."""

    def fit(self, data: TrainingSet) -> Self: ...

    def predict_proba(self, features: Features) -> Floats:
        """One row per item and one column for each of the `n_classes` classes, seen or not."""


@runtime_checkable
class SelfAssessing(Protocol):
    """A fitted model that can leave training rows out more cheaply than by being fitted again."""

    def held_out_proba(self, rows: Integers) -> Floats:
        """Probabilities for these training rows. No row's label has any part in its own, tuning included."""

    def without(self, rows: Integers) -> Model:
        """The model as if these training rows had never been labeled."""


@dataclass(frozen=True)
class Situation:
    """All that a strategy may go by. It never holds a label of the audit reserve."""

    data: TrainingSet
    """May have no rows, or rows of one class only."""
    model: Model | None
    """Fitted on `data`. None while `data` is too little to fit one."""
    new_model: Callable[[], Model]
    """Makes an unfitted model of the same kind, for committees and look-aheads."""
    batch_size: int = 10


class Strategy(Protocol):
    """Ranks unlabeled items. Once fitted it must survive pickling."""

    def fit(self, situation: Situation) -> Self: ...

    def score(self, features: Features) -> Floats:
        """The worth of labeling each item; higher goes first. Shards of the pool are scored apart."""

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        """Up to `size` different rows, best first. This step sees the candidates together."""
