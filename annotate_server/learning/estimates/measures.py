"""The five measures, class shares and the confusion matrix, from held-out predictions on the audit sample."""

from dataclasses import dataclass

import numpy as np

from annotate_server.learning.estimates import intervals, looks
from annotate_server.learning.estimates.intervals import Json, Rates, rates, ratio
from annotate_server.predicting.inputs.features import Floats, Integers, Mask

MEASURES = ("accuracy", "auc", "precision", "recall", "f1")
FEWEST_LABELS = 10
"""With fewer audit labels nothing is estimated."""


@dataclass(frozen=True)
class Sample:
    """The audit labels, each beside what a model that never saw it predicted."""

    y: Integers
    predicted: Integers
    probabilities: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.y)

    @property
    def confidence(self) -> Floats:
        return self.probabilities[np.arange(len(self)), self.predicted]


def estimate(sample: Sample, known: Mask) -> Json:
    """Every measure with its 95% interval."""
    classes, weights = np.arange(len(known)), sample.weights
    actual, predicted = sample.y[:, None] == classes, sample.predicted[:, None] == classes
    right = (sample.y == sample.predicted)[:, None]
    return {
        "accuracy": rates(right, np.ones_like(right), weights, looks.tail(len(sample))).each()[0],
        **of_classes(actual, predicted, sample.probabilities, weights, known),
        "confusion": _confusion(sample),
    }


def of_classes(actual: Mask, predicted: Mask, probabilities: Floats, weights: Floats, known: Mask) -> Json:
    """The measures of each class, and their macro averages over the `known` classes.

    Cost: for each class, one sort of the audit sample.
    """
    both, every, strict = actual & predicted, np.ones_like(actual), looks.tail(len(actual))
    # F1 rises with TP / (TP + FP + FN), which is a plain rate (Goutte and Gaussier 2005).
    overlap = rates(both, actual | predicted, weights, strict)
    by_class = {
        "auc": _auc(actual, probabilities, weights, strict),
        "precision": rates(both, predicted, weights, strict),
        "recall": rates(both, actual, weights, strict),
        "f1": overlap.mapped(lambda share: 2 * share / (1 + share)),
    }
    shortfalls = {"f1": _f1_shortfall(overlap)}
    columns = {name: each.each() for name, each in by_class.items()}
    columns["share"] = rates(actual, every, weights, strict).each()
    return {
        "macro": {name: each.mean(known, strict, shortfalls.get(name)) for name, each in by_class.items()},
        "classes": [{name: column[index] for name, column in columns.items()} for index in range(len(known))],
    }


def headline(estimates: Json | None, positive: int | None) -> dict[str, Json | None]:
    """The five measures: those of the positive class, or macro averages when there is none."""
    if estimates is None:
        return dict.fromkeys(MEASURES)
    chosen = estimates["macro"] if positive is None else estimates["classes"][positive]
    return {name: (estimates if name == "accuracy" else chosen)[name] for name in MEASURES}


def _f1_shortfall(overlap: Rates) -> Floats:
    """F1 is concave in the overlap, so few cases underrate it. Over many classes that outweighs the noise."""
    share = (overlap.value * overlap.cases + 0.5) / (overlap.cases + 1)
    return 2 * share * (1 - share) / (1 + share) ** 3 / np.maximum(overlap.cases, 1)


def _auc(actual: Mask, scores: Floats, weights: Floats, strict_tail: float) -> Rates:
    """One class against the rest, bounded like a rate with the same variance.

    That variance is the larger of DeLong's (1988) and Hanley and McNeil's (1982). DeLong's alone is 0
    when a small sample happens to be ranked perfectly.
    """
    inside, outside = actual * weights[:, None], ~actual * weights[:, None]
    inside, outside = ratio(inside, inside.sum(axis=0)), ratio(outside, outside.sum(axis=0))
    beats, beaten = _share_below(scores, outside), _share_below(-scores, inside)
    value = np.clip((inside * beats).sum(axis=0), 0, 1)
    influence = inside * (beats - value) + outside * (beaten - value)
    few, many = np.sort([intervals.effective_size(inside), intervals.effective_size(outside)], axis=0)
    skill = np.maximum(value, 1 - value)
    spread = 1 + (few - 1) * (1 - skill) / (2 - skill) + (many - 1) * skill / (1 + skill)
    modeled = ratio(few * many, spread)
    variance = (influence**2).sum(axis=0) * few / np.maximum(few - 1, 1)
    size = np.where(variance > 1e-12, np.minimum(modeled, ratio(value * (1 - value), variance)), modeled)
    cases = np.minimum(actual.sum(axis=0), (~actual).sum(axis=0))
    return intervals.bounded(value, size, cases, influence, strict_tail)


def _share_below(scores: Floats, shares: Floats) -> Floats:
    """For each score, the sum of `shares` at the lower scores of its column. Ties count half."""
    below = np.empty(scores.shape)
    for column in range(scores.shape[1]):
        _, level = np.unique(scores[:, column], return_inverse=True)
        at_level = np.bincount(level, shares[:, column])
        below[:, column] = (at_level.cumsum() - at_level / 2)[level]
    return below


def _confusion(sample: Sample) -> list[Json]:
    """The cells that hold an audit label, each with its share of all items."""
    pairs = np.column_stack([sample.y, sample.predicted])
    cells, cell, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    shares = np.bincount(cell.ravel(), sample.weights) / sample.weights.sum()
    lows, highs = intervals.mid_p(shares, intervals.effective_size(sample.weights))
    ends = np.column_stack([shares, lows, highs]).round(4).tolist()
    return [
        {
            "actual": actual,
            "predicted": predicted,
            "count": count,
            "share": {"value": v, "low": lo, "high": hi},
        }
        for (actual, predicted), count, (v, lo, hi) in zip(cells.tolist(), counts.tolist(), ends, strict=True)
    ]
