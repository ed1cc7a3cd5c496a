"""A fitted strategy, as a cycle leaves it behind."""

from dataclasses import dataclass

from annotate_server.learning.protocols import Strategy
from annotate_server.predicting.inputs.features import Features, Floats, Integers


@dataclass(frozen=True)
class Picker:
    """The strategy, fitted without the reserve's labels."""

    strategy: Strategy
    widths: dict[str, int]

    def score(self, features: Features) -> Floats:
        return self.strategy.score(features.resized(self.widths))

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        return self.strategy.order(features.resized(self.widths), scores, size)
