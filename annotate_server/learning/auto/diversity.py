"""Choosing items that differ from one another."""

import numpy as np
from scipy import sparse

from annotate_server.learning.auto.kernels import squared_distances
from annotate_server.predicting.auto.views import Views
from annotate_server.predicting.inputs.features import Floats, Integers
from annotate_server.predicting.inputs.matrices import dense

FOLDED_WIDTH = 512


def places(views: Views) -> Floats:
    """One dense point per item, such that near points are similar items."""
    has = views.matrices
    parts = [has[name] for name in ("columns", "topic") if name in has]
    if "words" in has and "topic" not in has:
        # Signed hashing keeps inner products, on average (Weinberger and others, 2009).
        words = has["words"]
        signed = np.where(words.indices // FOLDED_WIDTH % 2, words.data, -words.data)
        shape = len(views), FOLDED_WIDTH
        parts.append(sparse.csr_matrix((signed, words.indices % FOLDED_WIDTH, words.indptr), shape).toarray())
    return np.hstack([dense(part) for part in parts] or [np.zeros((len(views), 1), np.float32)])


def covering(points: Floats, covered: Floats, size: int, remoteness: float = 0) -> Integers:
    """Rows that each bring the most points closer to a chosen one, so that every prefix is spread out.

    This is greedy facility location (Nemhauser and others, 1978), starting from the `covered` points. Each gain
    is multiplied by the row's own distance to the power of `remoteness`. Cost: size times the square of the rows.
    """
    distances = squared_distances(points, points)
    if len(covered):
        nearest = squared_distances(points, covered).min(axis=1)
    else:
        nearest = np.full(len(points), distances.max(initial=0))
    chosen: list[int] = []
    for _ in range(min(size, len(points))):
        gains = (nearest - distances).clip(min=0).sum(axis=1) * nearest**remoteness
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return np.array(chosen, np.intp)
