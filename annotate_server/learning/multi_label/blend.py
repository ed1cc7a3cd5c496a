"""The model `auto` of a multi-label project: all classes share each kernel and its factorization."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from annotate_server.learning.auto.kernels import FocusedRidge, KernelRidge
from annotate_server.learning.auto.members import candidates
from annotate_server.learning.auto.ridge import EXACT, LinearRidge
from annotate_server.learning.auto.tuning import stacking_weights
from annotate_server.learning.multi_label.calibration import Calibration
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.auto.views import Space, Views
from annotate_server.predicting.inputs.features import Features, Floats

CAUTION = 8
"""Each member also runs with this many times its penalty, which suits rare classes and noisy labels."""
MOST_MEMBERS, LEAST_WEIGHT = 4, 0.03
TRIAL_LABELS, TRIAL_CHECKS = 2_000, 1_500

Ridge = LinearRidge | KernelRidge | FocusedRidge


class SharedBlend:
    """Ridge regressions on a column of 0 and 1 per class, weighted and calibrated on labels left out.

    Cost: about that of one single-label fit, since a further class is only a further right-hand side.
    """

    def fit(self, data: TrainingSet) -> Self:
        self.space = Space.of(data.pool)
        # These views are cached with the features, so fits on some of the rows reuse their inner products.
        views, targets = self.space.views(data.features), data.y.astype(float)
        members = _members(views, data)
        if len(views) <= EXACT:
            checks = np.arange(len(views))
            scores = np.array([member.fit(views, targets).left_out for member in members])
        else:
            shuffled = np.random.default_rng(data.seed % 2**32).permutation(len(views))
            checks, rest = np.split(shuffled, [min(len(views) // 3, TRIAL_CHECKS)])
            trial, checked = views[rest[:TRIAL_LABELS]], views[checks]
            known = targets[rest[:TRIAL_LABELS]]
            scores = np.array([member.fit(trial, known).scores(checked) for member in members])
        weights = stacking_weights(scores, targets[checks])
        weights[(weights < LEAST_WEIGHT) | (np.argsort(np.argsort(-weights)) >= MOST_MEMBERS)] = 0
        weights /= weights.sum()
        self.members = [(members[at], weights[at]) for at in np.flatnonzero(weights)]
        for member, _ in self.members:
            vars(member).pop("left_out", None)
            if len(views) > EXACT:
                member.fit(views, targets)
        self.weights = {member.name: float(weight) for member, weight in zip(members, weights, strict=True)}
        self.checks = len(checks)
        y = data.y.astype(bool)
        self.calibration = Calibration(np.tensordot(weights, scores, 1), y[checks], y)
        return self

    def predict_proba(self, features: Features) -> Floats:
        parts = [
            sum(weight * member.scores(chunk) for member, weight in self.members)
            for chunk in self.space.views(features).chunks()
        ]
        return self.calibration.probabilities(np.vstack(parts))

    def describe(self) -> dict[str, Any]:
        ranked = sorted(self.weights.items(), key=lambda entry: -entry[1])
        return {
            "members": [{"name": name, "weight": weight} for name, weight in ranked],
            "reason": f"All classes share the weights that best predicted {self.checks} labels left out of training.",
            "encoder": self.space.meanings is not None,
        }


def _members(views: Views, data: TrainingSet) -> list[Ridge]:
    """Not the trees, which would need a fit for each class."""
    usual = [each for each in candidates(views, data.n_classes, data.seed) if isinstance(each, Ridge)]
    cautious = [
        replace(each, name=f"{each.name}, cautious", penalty=CAUTION * each.penalty) for each in usual
    ]
    return usual + cautious
