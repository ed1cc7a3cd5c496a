"""Which labels are most likely wrong, by the predictions of models that did not see them.

The idea of pruning by held-out probabilities is confident learning's (Northcutt, Jiang and Chuang 2021). Here it
is done twice, since wrong labels also mislead the model that is to find them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from annotate_server.learning.estimates.held_out import FittedModel
from annotate_server.learning.protocols import Model, TrainingSet
from annotate_server.predicting.inputs.features import Floats, Integers

FEWEST_LABELS = 20
_MOST_PRUNED = 0.3  # of a class, so that a rare one is not pruned away
_SHARES, _LOG_SHARPNESSES = np.geomspace(1e-4, 0.5, 120), np.linspace(-1, 2.5, 36)
_RIGHT_AT_FIRST = 10  # labels' worth of belief that slips are few


@dataclass(frozen=True)
class Suspects:
    """The rows that the model would label otherwise, the most suspect first."""

    rows: Integers
    classes: Integers
    confidences: Floats
    """The probability of the class that the model prefers."""
    likely: int = 0
    """How many labels are estimated to be wrong. Past so many rows, it is mostly the model that errs."""


def find(data: TrainingSet, new_model: Callable[[], Model], support: Floats | None = None) -> Suspects:
    """`support` is the log odds that the votes give each label, where they differ between rows.

    Cost: two fits, each with its held-out predictions, so up to twelve in all.
    """
    first = FittedModel.of(data, new_model) if len(data.y) >= FEWEST_LABELS else None
    if first is None:
        return Suspects(np.empty(0, int), np.empty(0, int), np.empty(0))
    every = np.arange(len(data.y))
    probabilities = first.held_out(every)[1]
    wrong, pruned = _estimated_errors(probabilities, data.y), _pruned(probabilities, data.y)
    if pruned.any() and (second := first.without(pruned)):
        again = np.empty_like(probabilities)
        again[~pruned] = second.held_out(np.arange(len(second.data.y)))[1]
        again[pruned] = second.model.predict_proba(data.features.take(pruned))
        probabilities = (probabilities + again) / 2
    own = np.clip(probabilities[every, data.y], 1e-9, 1 - 1e-9)
    order = np.argsort(np.log(own / (1 - own)) + (0 if support is None else support), kind="stable")
    rows = order[probabilities.max(axis=1)[order] > probabilities[order, data.y[order]]]
    return Suspects(
        rows, probabilities[rows].argmax(axis=1), probabilities[rows].max(axis=1), min(wrong, len(rows))
    )


def _estimated_errors(probabilities: Floats, y: Integers) -> int:
    """The posterior mean, if some share of the labels are slips that land on any other class.

    A model that has learned from such labels is less sure than the true classes warrant, so its sharpness is
    unknown too. What tells a slip from a hard item is that slips also befall the items that the model is surest of.
    Where it is sure of none, the two look alike, and an average over a grid is steadier than the best fit.
    """
    seen, y = np.unique(y, return_inverse=True)
    logs = np.log(np.maximum(probabilities[:, seen], 1e-6, dtype=np.float64))

    log_odds = np.empty((len(_LOG_SHARPNESSES), len(_SHARES)))
    for row, log_sharpness in zip(log_odds, _LOG_SHARPNESSES, strict=True):
        own = softmax(np.exp(log_sharpness) * logs, axis=1)[np.arange(len(y)), y]
        slip = (1 - own) / max(1, len(seen) - 1)
        row[:] = [np.log((1 - share) * own + share * slip).sum() - log_sharpness**2 / 2 for share in _SHARES]
    # The grid's steps grow with the share, and a step counts by its width.
    prior = _RIGHT_AT_FIRST * np.log(1 - _SHARES) + np.log(_SHARES)
    return round(float(softmax(log_odds + prior).sum(axis=0) @ _SHARES) * len(y))


def _pruned(probabilities: Floats, y: Integers) -> np.ndarray:
    """The labels where another class is as probable as it is, on average, on the items that bear it."""
    own, counts = probabilities[np.arange(len(y)), y], np.bincount(y, minlength=probabilities.shape[1])
    usual = np.divide(np.bincount(y, own, len(counts)), counts, out=np.ones(len(counts)), where=counts > 0)
    best = probabilities.argmax(axis=1)
    doubted = (best != y) & (probabilities.max(axis=1) >= usual[best])
    pruned = np.zeros(len(y), bool)
    for label in np.unique(y[doubted]):
        rows = np.flatnonzero(doubted & (y == label))
        pruned[rows[np.argsort(own[rows])[: int(_MOST_PRUNED * counts[label])]]] = True
    return pruned
