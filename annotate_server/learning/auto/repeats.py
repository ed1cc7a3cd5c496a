"""Counting repeats."""

import numpy as np

from annotate_server.predicting.inputs.features import Integers


def earlier_copies(values: Integers) -> Integers:
    """For each value, how many equal ones come before it."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.intp)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts
