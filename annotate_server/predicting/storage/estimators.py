"""Converts the scikit-learn estimators of built-in models to arrays, which outlast scikit-learn's releases.

A result has the methods of the estimator that a model calls, so it takes the estimator's place.
"""

from collections.abc import Callable, Iterable
from typing import Any

from ..auto.members import GrownTrees
from ..models.matrix import Linear
from .kernels import KernelMap, Neighbors, SupportVectors
from .trees import Boosting, Forest, Nodes, Trees


def as_arrays(value: Any) -> Any:
    """The array form of a fitted estimator. Anything that has none is returned as it is."""
    if (kind := type(value)) is GrownTrees:
        return _forest(value.trees)
    if kind.__module__.partition(".")[0] != "sklearn" or kind.__name__ not in _CONVERSIONS:
        return value
    try:
        return _CONVERSIONS[kind.__name__](value) or value
    except AttributeError:  # it is unfitted, or a later scikit-learn keeps its state in other attributes
        return value


def _forest(trees: Iterable[Any]) -> Forest:
    nodes = [
        Nodes(
            tree.children_left < 0,
            tree.children_left,
            tree.children_right,
            tree.feature,
            tree.threshold,
            tree.value,
        )
        for tree in trees
    ]
    return Forest(Trees.of(nodes))


def _boosting(fitted: Any) -> Boosting | None:
    if fitted.is_categorical_ is not None:
        return None
    fields = "is_leaf", "left", "right", "feature_idx", "num_threshold", "value"
    nodes = [Nodes(*(tree.nodes[name] for name in fields)) for trees in fitted._predictors for tree in trees]
    return Boosting(Trees.of(nodes), fitted._baseline_prediction.ravel(), fitted.classes_)


def _support_vectors(fitted: Any) -> SupportVectors | None:
    if (
        (fitted.kernel, fitted.decision_function_shape) != ("rbf", "ovr")
        or fitted._sparse
        or len(fitted._probA)
    ):
        return None
    return SupportVectors(
        fitted.support_vectors_, fitted._n_support, fitted.dual_coef_, fitted.intercept_, float(fitted._gamma)
    )


def _linear(fitted: Any) -> Linear:
    return Linear(fitted.coef_.T, fitted.intercept_)


# A conversion gives None for options that only a plug-in uses. Such an estimator is pickled.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "HistGradientBoostingClassifier": _boosting,
    "LinearSVC": _linear,
    "LogisticRegression": _linear,
    "NearestNeighbors": lambda fitted: Neighbors(fitted._fit_X, fitted.n_neighbors),
    "Nystroem": lambda fitted: KernelMap(
        fitted.kernel, fitted.gamma, fitted.components_, fitted.normalization_
    ),
    "RandomForestClassifier": lambda fitted: _forest(each.tree_ for each in fitted.estimators_),
    "SVC": _support_vectors,
}
