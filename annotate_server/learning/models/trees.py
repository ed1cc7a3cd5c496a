"""Ensembles of decision trees."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from annotate_server.learning.models.classifier import Classifier
from annotate_server.predicting.inputs.features import Integers
from annotate_server.predicting.inputs.matrices import Matrix


class Forest(Classifier):
    """A random forest (Breiman 2001). Cost: trees times labels times their logarithm."""

    most_columns = 5_000

    def __init__(self, trees: int = 100) -> None:
        super().__init__(RandomForestClassifier(trees))


class BoostedTrees(Classifier):
    """Gradient-boosted trees on binned columns (Friedman 2001). Cost: rounds times classes times columns."""

    def __init__(self, rounds: int = 60) -> None:
        boosting = HistGradientBoostingClassifier(
            max_iter=rounds, max_leaf_nodes=12, max_bins=63, max_features=0.3, l2_regularization=1.0
        )
        super().__init__(boosting.set_params(early_stopping=False))

    def _fit(self, x: Matrix, y: Integers, seed: int) -> None:
        # With the usual 20 rows a leaf, no tree could split before the 40th label.
        self.estimator.set_params(min_samples_leaf=int(np.clip(len(y) // 50, 1, 20)))
        super()._fit(x, y, seed)
