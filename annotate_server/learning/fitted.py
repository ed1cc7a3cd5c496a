"""What a cycle leaves behind: the model that is served, and the strategy that picks."""

from dataclasses import dataclass

from annotate_server.learning.estimates import thresholds
from annotate_server.learning.estimates.held_out import decide
from annotate_server.learning.protocols import Model, Strategy
from annotate_server.predicting.inputs.features import Features, Floats, Integers


@dataclass(frozen=True)
class Predictor:
    """The model that is served, trained on all labels."""

    model: Model
    widths: dict[str, int]
    rule: thresholds.Rule | None = None
    """Tuned for the named measure. Without one, the model decides."""

    def predict(self, features: Features) -> tuple[Integers, Floats]:
        """The class of each item, and the probabilities of all classes."""
        probabilities = self.model.predict_proba(features.resized(self.widths))
        classes = self.rule.decide(probabilities) if self.rule else decide(self.model, probabilities)
        return classes, probabilities


@dataclass(frozen=True)
class Picker:
    """The strategy, fitted without the reserve's labels."""

    strategy: Strategy
    widths: dict[str, int]

    def score(self, features: Features) -> Floats:
        return self.strategy.score(features.resized(self.widths))

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        return self.strategy.order(features.resized(self.widths), scores, size)
