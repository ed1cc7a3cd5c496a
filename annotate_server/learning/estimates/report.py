"""What is stored with a model version: its estimates, and all that decisions need. Classes are indices."""

import numpy as np

from annotate_server.learning.estimates import baseline, cutoffs, measures
from annotate_server.learning.estimates.intervals import Json, effective_size, inflation_of
from annotate_server.learning.estimates.measures import Sample
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Floats, Integers

_LIKE_THE_REST = 0.99  # the quantile of the unlabeled items' scores up to which an audit item stands for them
_REMEMBERED = 600  # items whose outcome is kept, so that two versions can be compared item by item


def on_audit(data: TrainingSet, rows: Integers, sample: Sample, pool_confidence: Floats) -> Json:
    """The part that the audit sample gives. `rows` are its places in `data`."""
    known = np.bincount(data.y, minlength=data.n_classes) > 0
    # The label is part of the name, so that a corrected label is not taken for a change in the model.
    names = data.features.digests[rows] + sample.y.astype(np.uint64)
    actual = sample.y[:, None] == np.arange(data.n_classes)
    return {
        "effective_size": round(float(effective_size(sample.weights)), 1),
        "estimates": measures.estimate(sample, known, inflation_of(int(known.sum()), len(data.y))),
        "baseline": baseline.compared(actual, sample.predicted == sample.y, sample.weights),
        "cutoffs": cutoffs.steps(sample, pool_confidence),
        "correct": remembered(names, sample.predicted == sample.y),
    }


def on_pool(data: TrainingSet, digests: Integers, predicted: Integers, probabilities: Floats) -> Json:
    """The part that predictions on a random sample of the pool give."""
    unlabeled = ~np.isin(digests, data.features.digests)
    expected = probabilities[unlabeled].sum(axis=0, dtype=float) / max(1, unlabeled.sum())
    return {
        "rarest": int(probabilities.mean(axis=0).argmin()),
        "unlabeled_shares": expected.round(6).tolist(),
        "predicted": remembered(digests, predicted),
    }


def left_by_a_search(data: TrainingSet, digests: Integers, probabilities: Floats, sample: Sample) -> Json:
    """The shares of `on_pool`, corrected for a strategy that has taken the likeliest items of a class.

    A model that has seen mostly those expects too many among the rest. So its expectation is scaled by the cases
    found over the cases expected, among the audit items that score like the rest. Both counts get one more case,
    which leaves the model's figure alone while the audit sample says little.
    """
    unlabeled = probabilities[~np.isin(digests, data.features.digests)]
    if not len(unlabeled):
        return {}
    alike = sample.probabilities <= np.quantile(unlabeled, _LIKE_THE_REST, axis=0)
    weights = alike * sample.weights[:, None] / sample.weights.mean()
    found = (weights * (sample.y[:, None] == np.arange(data.n_classes))).sum(axis=0)
    expected = (weights * sample.probabilities).sum(axis=0)
    shares = unlabeled.mean(axis=0, dtype=float) * (found + 1) / (expected + 1)
    return {"unlabeled_shares": np.minimum(shares, 1).round(6).tolist()}


def positive_class(report: Json, named: int | None) -> int | None:
    """The class that the five measures are about. With more than two classes they are macro averages."""
    if len(report["labels"]) != 2:
        return None
    return report["rarest"] if named is None else named


def remembered(digests: Integers, outcomes: np.ndarray) -> Json:
    """The outcomes with the lowest digests, which stay much the same from one version to the next."""
    names = (digests % np.uint64(2**32)).astype(np.int64)
    # Equal items count once, or the copies of one could take all of the places.
    rows = np.unique(names, return_index=True)[1][:_REMEMBERED]
    return {"items": names[rows].tolist(), "values": outcomes[rows].astype(int).tolist()}
