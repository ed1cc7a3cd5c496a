"""A fitted strategy, as a cycle leaves it behind."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from annotate_server.learning.picker_kinds import picker_kinds
from annotate_server.learning.protocols import Strategy
from annotate_server.predicting.errors import UnreadableModel
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.storage import reading, writing


@dataclass(frozen=True)
class Picker:
    """The strategy, fitted without the reserve's labels."""

    strategy: Strategy
    widths: dict[str, int]

    def score(self, features: Features) -> Floats:
        return self.strategy.score(features.resized(self.widths))

    def order(self, features: Features, scores: Floats, size: int) -> Integers:
        return self.strategy.order(features.resized(self.widths), scores, size)

    def write(self, target: Path | BinaryIO) -> None:
        writing.write(target, vars(self), picker_kinds())

    @staticmethod
    def read(source: Path | BinaryIO) -> "Picker":
        """Raises `UnreadableModel` with the cause. The caller can then fit the strategy again."""
        stored = reading.read(source, picker_kinds())
        if stored.by_other_releases:
            raise UnreadableModel("The strategy was fitted by another release.")
        with reading.reported_as("The file holds no strategy"):
            return Picker(**stored.content)
