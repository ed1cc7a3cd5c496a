"""Ensembles of decision trees."""

from sklearn.ensemble import RandomForestClassifier

from annotate_server.learning.models.classifier import Classifier


class Forest(Classifier):
    """A random forest (Breiman 2001). Cost: trees times labels times their logarithm."""

    most_columns = 5_000

    def __init__(self, trees: int = 100) -> None:
        super().__init__(RandomForestClassifier(trees))
