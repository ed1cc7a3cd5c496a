"""Members that were fitted on one set of labels, and weighted by how well they predict labels left out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from annotate_server.learning.auto import tuning
from annotate_server.learning.auto.members import Member, candidates
from annotate_server.learning.auto.ridge import EXACT
from annotate_server.predicting.auto.views import Views
from annotate_server.predicting.inputs.features import Floats, Integers

LEAST_WEIGHT = 0.03
TRIAL_LABELS, TRIAL_CHECKS, TRIAL_WINNERS = (600, 3_000), 1_000, 4


@dataclass(frozen=True)
class Standing:
    """How a member did on labels that it was not fitted on."""

    name: str
    weight: float
    score: float
    """Accuracy. Active picks are the hard items, so it compares members and estimates nothing."""


class Blend:
    """Up to `EXACT` labels every member is judged by leave-one-out.

    Past that the members meet in a trial on a fifth of the labels, and only the winners are fitted on all labels.
    """

    def __init__(self, views: Views, y: Integers, n_classes: int, pool: Views, seed: int) -> None:
        targets = (y[:, None] == np.arange(n_classes)) - 1 / n_classes
        members = candidates(views, n_classes, seed)
        self.left_out: dict[str, Floats] = {}
        if len(y) <= EXACT:
            checks = np.arange(len(y))
            scores = np.array([member.fit(views, targets).left_out for member in members])  # type: ignore[attr-defined]
            self.left_out = {member.name: scores[i] for i, member in enumerate(members) if member.exact}
            weights = _pruned(tuning.stacking_weights(scores, targets), len(members))
        else:
            shuffled = np.random.default_rng(seed % 2**32).permutation(len(y))
            fitted = np.clip(len(y) // 5, *TRIAL_LABELS)
            rest, checks = np.split(shuffled[: fitted + TRIAL_CHECKS], [fitted])
            trial, checked = views[rest], views[checks]
            scores = np.array([member.fit(trial, targets[rest]).scores(checked) for member in members])
            weights = _pruned(tuning.stacking_weights(scores, targets[checks]), TRIAL_WINNERS)
            for winner in np.flatnonzero(weights):
                members[winner].fit(views, targets)
        self.members: list[tuple[Member, float]] = [(members[i], weights[i]) for i in np.flatnonzero(weights)]
        accuracies = (scores.argmax(axis=2) == y[checks]).mean(axis=1)
        self.standings = [
            Standing(m.name, float(weights[i]), float(accuracies[i])) for i, m in enumerate(members)
        ]
        self.checks = len(checks)
        self.slope = tuning.calibrating_slope(np.tensordot(weights, scores, 1), y[checks])
        self.factors = tuning.share_factors(self.probabilities(pool), np.bincount(y, minlength=n_classes) > 0)

    def probabilities(self, views: Views, given: dict[str, Floats] | None = None) -> Floats:
        """`given` holds scores of these rows by member's name, to be used in place of that member's own."""
        given = given or {}
        asked = [(member, weight) for member, weight in self.members if member.name not in given]
        parts = [sum(weight * member.scores(chunk) for member, weight in asked) for chunk in views.chunks()]
        total = np.vstack(parts) if asked else 0.0
        total += sum(weight * given[member.name] for member, weight in self.members if member.name in given)
        return softmax(self.slope * total, axis=1)

    def decide(self, probabilities: Floats) -> Integers:
        return ((probabilities + 1e-12) * self.factors).argmax(axis=1)


def _pruned(weights: Floats, most: int) -> Floats:
    """A member of little weight costs as much time and space as any other."""
    kept = (weights >= LEAST_WEIGHT) & (np.argsort(np.argsort(-weights)) < most)
    return weights * kept / weights[kept].sum()
