"""The kinds of object that the file of a fitted strategy may hold."""

from functools import cache

from annotate_server.learning import registry
from annotate_server.learning.models.logistic import Logistic
from annotate_server.learning.models.naive_bayes import NaiveBayes
from annotate_server.learning.multi_label.picking import Doubt
from annotate_server.learning.protocols import Situation
from annotate_server.learning.strategies.committee import SeparateVoters
from annotate_server.predicting.storage.kinds import KINDS, Kind, Kinds


@cache
def picker_kinds() -> Kinds:
    """Only the release that wrote a picker reads it, so these kinds may change between releases."""
    strategies = {name: type(registry.new_strategy(name)) for name in registry.BUILT_IN_STRATEGIES}
    return {
        **KINDS,
        **{f"strategy {name}": Kind(strategy, None) for name, strategy in strategies.items()},
        # Strategies ask these two models for more than probabilities.
        "model logistic": Kind(Logistic, KINDS["matrix-model"].fields),
        "model naive-bayes": Kind(NaiveBayes, f"{KINDS['naive-bayes'].fields} n_classes"),
        "doubt": Kind(Doubt, None),
        "voters": Kind(SeparateVoters, None),
        "situation": Kind(Situation, None),
        "new-model": Kind(registry.new_model, None),
    }
