"""The model against the least that one could do: always giving the commonest label."""

import numpy as np

from annotate_server.learning.estimates.intervals import (
    FEWEST_CASES,
    TAIL,
    Json,
    effective_size,
    mid_p,
    rates,
)
from annotate_server.predicting.inputs.features import Floats, Mask


def compared(actual: Mask, right: Mask, weights: Floats) -> Json:
    """`actual` holds the classes of each audit label, and `right` whether the model predicted just those."""
    _, first, label = np.unique(np.packbits(actual, axis=1), axis=0, return_index=True, return_inverse=True)
    shares, size = np.bincount(label.ravel(), weights) / weights.sum(), effective_size(weights)
    commonest = int(shares.argmax())
    lows, highs = mid_p(shares, size)
    # Of many labels that are about as common, one comes out on top by luck. They share the risk (Bonferroni).
    low, _ = mid_p(shares[commonest], size, TAIL / np.sum(highs >= lows[commonest]))
    # A sign test on the items that just one of the two gets right, which is McNemar's (1947).
    wins = rates(right[:, None], (right != (label.ravel() == commonest))[:, None], weights, TAIL)
    ends = {"value": shares[commonest], "low": low, "high": highs[commonest]}
    return {
        "classes": np.flatnonzero(actual[first[commonest]]).tolist(),
        "accuracy": {name: round(float(end), 4) for name, end in ends.items()},
        # With hardly another label in the sample, the model has had no chance to do better.
        "undecided": bool(wins.value[0] > 0.5 or np.sum(label != commonest) < FEWEST_CASES),
        "beaten": bool(wins.low[0] > 0.5),
    }
