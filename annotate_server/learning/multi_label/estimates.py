"""The measures of a multi-label model, from held-out predictions on the audit sample."""

import numpy as np

from annotate_server.learning.estimates import intervals, looks, measures
from annotate_server.learning.estimates.intervals import Json, Rates, ratio
from annotate_server.predicting.inputs.features import Floats, Mask


def estimate(
    actual: Mask,
    predicted: Mask,
    probabilities: Floats,
    weights: Floats,
    known: Mask,
    *,
    folds: int = 1,
    inflation: float = 1.0,
) -> Json:
    """Accuracy is the share of items whose classes are all right. Macro averages are over the `known` classes.

    `folds` is as in `measures.of_classes`, and `inflation` is from `intervals.inflation_of`.
    """
    strict, both = looks.tail(len(actual)), actual & predicted
    exact = (actual == predicted).all(axis=1, keepdims=True)
    overlap = _pooled(both, actual | predicted, weights, strict, inflation)
    return {
        "accuracy": intervals.rates(exact, np.ones_like(exact), weights, strict, inflation).each()[0],
        **measures.of_classes(actual, predicted, probabilities, weights, known, folds),
        "micro": {
            "precision": _pooled(both, predicted, weights, strict, inflation).each()[0],
            "recall": _pooled(both, actual, weights, strict, inflation).each()[0],
            "f1": overlap.mapped(lambda share: 2 * share / (1 + share)).each()[0],
        },
        "confusion": [],
    }


def _pooled(hits: Mask, cases: Mask, weights: Floats, strict_tail: float, inflation: float) -> Rates:
    """The share of hits among the cases of all classes together. Cost: the size of `hits`.

    An item's classes go right or wrong together, so items are clusters, and the rate is bounded like one of as
    many independent trials as give the same variance (Korn and Graubard 1998).
    """
    found, tried = (each.sum(axis=1, keepdims=True) * weights[:, None] for each in (hits, cases))
    total, items = tried.sum(axis=0), (tried > 0).sum(axis=0)
    value = ratio(found.sum(axis=0), total)
    influence = ratio(found - value * tried, total)
    variance = (influence**2).sum(axis=0) * ratio(items, items - 1)
    independent = ratio(total**2, (tried * weights[:, None]).sum(axis=0))
    by_variance = np.minimum(independent, ratio(value * (1 - value), variance))
    # A sample without a spread says nothing of how alike an item's classes are, so each item counts once.
    size = np.where(variance > 1e-12, by_variance, intervals.effective_size(tried))
    return intervals.bounded(value, size / inflation, items, influence, strict_tail)
