"""One turn of the loop, for the server and the simulator alike: from labels to a model and a ranking."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from annotate_server.learning import audit, registry
from annotate_server.learning.features import Features, Floats, Integers, Mask
from annotate_server.learning.protocols import Model, Situation, Strategy, TrainingSet


@dataclass(frozen=True)
class Setup:
    """The choices of a project, or of a simulated run."""

    n_classes: int
    model: Any = "auto"
    """A name, a `Model` or a scikit-learn classifier."""
    strategy: Any = "auto"
    """A name or a `Strategy`."""
    random_share: float = 0.2
    batch_size: int = 10
    seed: int = 0
    positive: int | None = None
    measure: str | None = None
    """The measure that the threshold is tuned for."""

    @property
    def reserve(self) -> float:
        """The share of the pool to hold back for the audit sample."""
        return audit.reserve_share(self.random_share) if registry.holds_reserve(self.strategy) else 0.0

    def check(self) -> None:
        """Raise `InvalidInput`, with the reason, if the model and the strategy can't work together."""
        registry.check_pair(self.model, self.strategy, self.n_classes)


@dataclass(frozen=True)
class Evidence:
    """The labeled items, and how they came to be labeled."""

    features: Features
    y: Integers
    reserved: Mask
    """Rows that the strategy must not see, since they are in the audit sample or may join it."""
    audit_weights: Floats
    """From `Draw.weights`: 0 outside the audit sample."""
    pool: Features
    """A random sample of all items."""


@dataclass(frozen=True)
class Predictor:
    """The model that is served, trained on all labels."""

    model: Model
    widths: dict[str, int]

    def predict(self, features: Features) -> tuple[Integers, Floats]:
        """The class of each item, and the probabilities of all classes."""
        probabilities = self.model.predict_proba(features.resized(self.widths))
        return probabilities.argmax(axis=1), probabilities


@dataclass(frozen=True)
class Picker:
    """The strategy, fitted without the reserve's labels."""

    strategy: Strategy
    widths: dict[str, int]

    def score(self, features: Features) -> Floats:
        return self.strategy.score(features.resized(self.widths))

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        return self.strategy.order(features.resized(self.widths), scores, size)


@dataclass(frozen=True)
class Learned:
    predictor: Predictor | None
    """None while the labels are too few for a model."""
    picker: Picker
    report: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values that are stored with the model version."""


def learn(setup: Setup, evidence: Evidence) -> Learned:
    widths = evidence.pool.widths
    features = evidence.features.resized(widths)
    data = TrainingSet(features, evidence.y, setup.n_classes, evidence.pool, setup.seed, setup.positive)
    served = _fitted(setup, data)
    visible = data.take(~evidence.reserved)
    picking = _fitted(setup, visible) if evidence.reserved.any() else served
    situation = Situation(visible, picking, partial(registry.new_model, setup.model), setup.batch_size)
    strategy = registry.new_strategy(setup.strategy).fit(situation)
    return Learned(Predictor(served, widths) if served else None, Picker(strategy, widths))


def _fitted(setup: Setup, data: TrainingSet) -> Model | None:
    model = registry.new_model(setup.model)
    return model.fit(data) if len(np.unique(data.y)) >= getattr(model, "classes_needed", 2) else None
