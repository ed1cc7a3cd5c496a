"""The five measures of a prediction, and the area under a learning curve.

A study computes them some hundred thousand times, which scikit-learn's input checks would dominate.
"""

from collections.abc import Sequence

import numpy as np

from annotate_server.errors import InvalidInput
from annotate_server.predicting.inputs.features import Floats, Integers, Mask


def measure(
    y: Integers, predicted: Integers, probabilities: Floats, positive: int | None
) -> dict[str, float]:
    """For the `positive` class, or else macro averages over the classes that occur. 0/0 counts as 0."""
    n_classes = probabilities.shape[1]
    hits = np.bincount(y[y == predicted], minlength=n_classes)
    actual, claimed = np.bincount(y, minlength=n_classes), np.bincount(predicted, minlength=n_classes)
    classes = np.flatnonzero(actual + claimed) if positive is None else np.array([positive])
    areas = [auc(y == label, probabilities[:, label]) for label in classes if 0 < actual[label] < len(y)]
    return {
        "accuracy": float(hits.sum() / len(y)),
        "auc": float(np.mean(areas)) if areas else 0.5,
        "precision": float((hits / np.maximum(claimed, 1))[classes].mean()),
        "recall": float((hits / np.maximum(actual, 1))[classes].mean()),
        "f1": float((2 * hits / np.maximum(actual + claimed, 1))[classes].mean()),
    }


def auc(is_positive: Mask, scores: Floats) -> float:
    """The chance that a positive outscores a negative; a tie counts half (Hanley and McNeil 1982)."""
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def alc(labels: Sequence[int], aucs: Sequence[float], budget: int) -> float:
    """The area under AUC against log2(labels), from 0 for guessing to 1 (Guyon et al. 2011).

    The last value is carried on to the budget. A curve that starts later starts from 0.5 at one label.
    """
    if budget < 2 or not len(labels) or not 1 <= labels[0] <= labels[-1] <= budget:
        raise InvalidInput("The ALC needs a curve between 1 label and a budget of at least 2.")
    area = np.trapezoid([0.5, *aucs, aucs[-1]], np.log2([1, *labels, budget]))
    return float(2 * area / np.log2(budget) - 1)
