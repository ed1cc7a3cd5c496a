"""A multi-label model version as it is downloaded."""

from collections.abc import Iterable

from annotate_server.learning.multi_label import named
from annotate_server.predicting.inputs.columns import Row
from annotate_server.predicting.portable import PortableModel


class PortableMultiLabelModel(PortableModel):
    """`predict` gives a list of classes for each item, and an item's probabilities need not sum to 1."""

    def predict(self, items: Iterable[Row | str]) -> list[list[str]]:  # type: ignore[override]
        return [named.classes(self.classes, row) for chosen, _ in self._predicted(items) for row in chosen]

    def _by_name(self, probabilities: list[float]) -> dict[str, float]:
        return named.probabilities(self.classes, probabilities)
