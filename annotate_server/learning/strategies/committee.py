"""Query by committee (Seung, Opper and Sompolinsky 1992), with bagged members (Abe and Mamitsuka 1998)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from annotate_server.learning.abilities import Bagging
from annotate_server.learning.models.trees import Forest
from annotate_server.learning.protocols import Model, Situation, TrainingSet
from annotate_server.learning.strategies.ranking import Ranking
from annotate_server.learning.strategies.uncertainty import closeness, entropy
from annotate_server.predicting.inputs.features import Features, Floats, Integers

SHORTLIST = 5  # batches


@dataclass
class SeparateVoters:
    models: list[Model]

    def votes(self, features: Features) -> Integers:
        return np.array([model.predict_proba(features).argmax(axis=1) for model in self.models])


class _Committee(Ranking):
    """Members of the project's kind of model. They only pick: the model that is served is not among them.

    Cost: a fit and a prediction per member, or less if the model is `Bagging`.
    """

    measure: Callable[[Floats], Floats]

    def __init__(self, members: int = 10) -> None:
        self.members = members

    def prepare(self, situation: Situation, model: Model) -> None:
        data, self.n_classes = situation.data, situation.data.n_classes
        repeats = bootstrap(data.y, self.members, np.random.default_rng(self.seed))
        if isinstance(model, Bagging):
            self.voters = model.bagged(data, repeats)
        else:
            self.voters = SeparateVoters(_members(situation.new_model, data, repeats))

    def score(self, features: Features) -> Floats:
        if self.model is None or not len(features):
            return super().score(features)
        votes = self.voters.votes(features)
        counts = np.array([(votes == label).sum(axis=0) for label in range(self.n_classes)])
        # Rounded, so that equal splits of the vote tie whichever classes they are between.
        return self.measure(counts.T / self.members).round(12)


class VoteEntropy(_Committee):
    """The entropy of the members' votes (Dagan and Engelson 1995)."""

    measure = staticmethod(entropy)


class VoteMargin(_Committee):
    """One minus the gap between the two largest shares of the vote (Melville and Mooney 2004)."""

    measure = staticmethod(closeness)


class TreeCommittee(Ranking):
    """After the winner of the 2010 challenge (Guyon et al. 2011): a committee of tree ensembles.

    An item's score is the spread of the members' probabilities, and picks are drawn at random from the best
    five batches' worth. The members are small forests, whatever the project's model is.
    """

    def __init__(self, members: int = 10, trees: int = 10) -> None:
        self.members, self.trees = members, trees

    def prepare(self, situation: Situation, model: Model) -> None:
        repeats = bootstrap(situation.data.y, self.members, np.random.default_rng(self.seed))
        self.forests = _members(partial(Forest, self.trees), situation.data, repeats)

    def score(self, features: Features) -> Floats:
        if self.model is None or not len(features):
            return super().score(features)
        return np.sqrt(
            np.var([forest.predict_proba(features) for forest in self.forests], axis=0).sum(axis=1)
        )

    def head(self, features: Features, scores: Floats, ranked: Integers, size: int) -> Integers:
        return self.rng(features).permutation(ranked[: SHORTLIST * self.batch_size])


def bootstrap(y: Integers, members: int, rng: np.random.Generator) -> Integers:
    """How often each member draws each label. A draw that is left with one class of several is made again."""
    repeats: list[Integers] = []
    while len(repeats) < members:
        drawn = rng.integers(len(y), size=len(y))
        if np.ptp(y[drawn]) or not np.ptp(y):
            repeats.append(np.bincount(drawn, minlength=len(y)))
    return np.array(repeats)


def _members(new_model: Callable[[], Model], data: TrainingSet, repeats: Integers) -> list[Model]:
    bags = [data.take(np.arange(len(data.y)).repeat(counts)) for counts in repeats]
    return [new_model().fit(replace(bag, seed=data.seed + member)) for member, bag in enumerate(bags)]
