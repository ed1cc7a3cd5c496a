"""What a model and a strategy must offer. Constructors only store their arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

from annotate_server.predicting.inputs.features import Features, Floats, Integers, TrainingSet
from annotate_server.predicting.predictor import Probabilistic

POOL_PREDICTED = 2_000
"""Rows in the one sample of the pool that class shares, thresholds, cut-offs and stability are computed on."""


class Model(Probabilistic, Protocol):
    """A classifier over `Features`. A plug-in's must survive pickling once fitted."""

    def fit(self, data: TrainingSet) -> Self: ...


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
    """Ranks unlabeled items. A plug-in's must survive pickling once fitted."""

    def fit(self, situation: Situation) -> Self: ...

    def score(self, features: Features) -> Floats:
        """The worth of labeling each item; higher goes first. Shards of the pool are scored apart."""

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        """Up to `size` different rows, best first. This step sees the candidates together."""
