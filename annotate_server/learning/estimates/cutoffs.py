"""How accurate the model is on the items that it is most confident about."""

import numpy as np

from annotate_server.learning.estimates.intervals import Json, effective_size, exact_low, ratio
from annotate_server.learning.estimates.measures import Sample
from annotate_server.predicting.inputs.features import Floats

RISK = 0.05
_SHARES = np.array([0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])


def steps(sample: Sample, pool_confidence: Floats) -> list[Json]:
    """Up to ten cut-offs, highest first, each with a lower bound on the accuracy at or above it.

    The cut-offs are quantiles of the pool's confidence, and the bounds hold all at once with 95% confidence
    (Geifman and El-Yaniv 2017). So the one that is then chosen by its bound is not flattered by the choice.
    Cost: ten passes over the audit sample and the pool's sample.
    """
    quantiles = np.floor(np.quantile(pool_confidence, 1 - _SHARES) * 1e6) / 1e6
    cutoffs = np.unique(np.append(quantiles, 0.0))[::-1]
    above = sample.confidence[:, None] >= cutoffs
    weights = above * sample.weights[:, None]
    accuracy = ratio((sample.predicted == sample.y) @ weights, weights.sum(axis=0))
    bounds = exact_low(accuracy, effective_size(weights), RISK / len(cutoffs))
    return [
        {
            "cutoff": float(cutoff),
            "share": round(float(np.mean(pool_confidence >= cutoff)), 4),
            "audit_size": int(size),
            "bound": float(np.floor(bound * 1e4) / 1e4),
        }
        for cutoff, size, bound in zip(cutoffs, above.sum(axis=0), bounds, strict=True)
    ]


def widest(candidates: list[Json], accuracy: float) -> Json | None:
    """The step that leaves the most to the model while its bound reaches `accuracy`."""
    return next((step for step in reversed(candidates) if step["bound"] >= accuracy), None)
