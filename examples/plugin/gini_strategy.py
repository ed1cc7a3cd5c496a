from annotate_server.learning.features import Features, Floats
from annotate_server.learning.strategies.ranking import Ranking


class Gini(Ranking):
    """Picks the items on which two guesses by the model would most often disagree."""

    def worth(self, features: Features, probabilities: Floats) -> Floats:
        return 1 - (probabilities**2).sum(axis=1)
