"""Each strategy's scores against a small case that is worked from its definition."""

from dataclasses import dataclass
from math import exp, log, sqrt

import numpy as np
import pytest
from scipy import stats
from sklearn.naive_bayes import BernoulliNB

from annotate_server.learning import registry
from annotate_server.learning.models.logistic import Logistic
from annotate_server.learning.models.naive_bayes import NaiveBayes
from annotate_server.learning.protocols import Situation, TrainingSet
from annotate_server.learning.strategies.committee import bootstrap
from annotate_server.learning.strategies.lookahead import ExpectedError
from annotate_server.learning.strategies.neighborhood import InformationDensity
from annotate_server.learning.strategies.parameters import PosteriorVariance
from annotate_server.predicting.inputs.features import Features


@dataclass
class Told:
    """A model whose probabilities are looked up by an item's first number."""

    table: list

    def predict_proba(self, features):
        return np.array(self.table)[features.numbers[:, 0].astype(int)]


def items(*numbers):
    return Features.from_array(np.array(numbers, float).reshape(len(numbers), -1))


def fitted(strategy, model, labeled=None, y=(0, 1), pool=None, positive=None, new_model=None, **more):
    labeled = labeled or items(*range(len(y)))
    n_classes = len(model.table[0]) if isinstance(model, Told) else max(y) + 1
    data = TrainingSet(labeled, np.array(y), n_classes, pool or labeled, more.pop("seed", 0), positive)
    model = model if isinstance(model, Told) else model.fit(data)
    return registry.new_strategy(strategy).fit(Situation(data, model, new_model or type(model), **more))


THREE = Told([[0.5, 0.5, 0.0], [0.4, 0.3, 0.3], [0.1, 0.2, 0.7]])


@pytest.mark.parametrize(
    ("name", "expected", "order"),
    [
        ("least-confidence", [0.5, 0.6, 0.3], [1, 0, 2]),
        ("margin", [1.0, 0.9, 0.5], [0, 1, 2]),
        ("entropy", [0.693147, 1.088900, 0.801819], [1, 2, 0]),
    ],
)
def test_uncertainty(name, expected, order):
    strategy, asked = fitted(name, THREE), items(0, 1, 2)
    assert strategy.score(asked) == pytest.approx(expected, abs=1e-6)
    assert strategy.order(asked, strategy.score(asked), 3).tolist() == order


@pytest.mark.parametrize(
    ("name", "expected"), [("weighted-uncertainty", [1, 0.4, 0.2]), ("random", [1, 1, 1])]
)
def test_an_item_goes_first_in_proportion_to_its_weight(name, expected):
    model, asked = Told([[0.5, 0.5], [0.8, 0.2], [0.1, 0.9]]), items(0, 1, 2)
    firsts = [
        fitted(name, model, pool=asked, labeled=asked, y=(0, 1, 0), seed=seed).score(asked).argmax()
        for seed in range(1500)
    ]
    assert stats.chisquare(np.bincount(firsts), 1500 * np.array(expected) / sum(expected)).pvalue > 0.01


def test_random_picks_neither_follow_the_file_nor_gather_duplicates():
    strategy, asked = fitted("random", THREE), items(*[0] * 100, *[1] * 100)
    assert 30 < np.sum(strategy.order(asked, strategy.score(asked), 100) < 100) < 70


def test_ties_fall_at_random():
    asked = items(*[0] * 200)
    assert 30 < np.sum(fitted("margin", THREE).order(asked, np.zeros(200), 100) < 100) < 70


class Member(Told):
    def fit(self, data):
        self.bag = data.y
        return self


@pytest.mark.parametrize(
    ("name", "expected"),
    [("qbc", [0, log(2), -0.6 * log(0.6) - 0.3 * log(0.3) - 0.1 * log(0.1)]), ("qbc-margin", [0, 1, 0.7])],
)
def test_committee_votes(name, expected):
    votes = np.array([[2] * 10, [0] * 5 + [1] * 5, [0] * 6 + [1] * 3 + [2]])
    members = [Member(0.2 + 0.4 * np.eye(3)[cast]) for cast in votes.T]
    strategy = fitted(name, THREE, y=[0, 1, 2] * 4, new_model=iter(members).__next__)
    assert strategy.score(items(0, 1, 2)) == pytest.approx(expected)
    assert {len(member.bag) for member in members} == {12}
    assert len({tuple(member.bag) for member in members}) > 5


def test_every_bag_has_two_classes():
    y = np.array([1] + [0] * 19)
    repeats = bootstrap(y, 50, np.random.default_rng(0))
    assert (repeats.sum(axis=1) == 20).all()
    assert repeats[:, 0].min() == 1
    assert (repeats[:, 1:] == 0).mean() == pytest.approx(1 / np.e, abs=0.05)


def test_tree_committee_scores_the_spread_and_draws_from_the_best():
    strategy = fitted("tree-committee", Told([[0.5, 0.5]]), batch_size=2)
    strategy.forests = [Told([[0.9, 0.1], [0.5, 0.5]]), Told([[0.3, 0.7], [0.5, 0.5]])]
    assert strategy.score(items(0, 1)) == pytest.approx([sqrt(0.3**2 + 0.3**2), 0])
    order = strategy.order(items(*range(30)), -np.arange(30.0), 15).tolist()
    assert sorted(order[:10]) == list(range(10)) != order[:10]
    assert order[10:] == [10, 11, 12, 13, 14]


def test_posterior_variance_matches_an_integral_over_the_betas():
    strategy = fitted(
        PosteriorVariance(draws=3000), NaiveBayes(), items(1, 1, 1, 0, 0, 0), y=(1, 1, 1, 1, 0, 0)
    )
    quantiles = (np.arange(60) + 0.5) / 60
    prior, rate_1, rate_0 = np.meshgrid(*(stats.beta.ppf(quantiles, *ab) for ab in [(5, 3), (4, 2), (1, 3)]))
    if_one = prior * rate_1 / (prior * rate_1 + (1 - prior) * rate_0)
    if_zero = prior * (1 - rate_1) / (prior * (1 - rate_1) + (1 - prior) * (1 - rate_0))
    assert strategy.score(items(1, 0)) == pytest.approx([2 * if_one.var(), 2 * if_zero.var()], rel=0.1)


def test_expected_change_is_the_mean_gradient_length():
    labeled = items(-1, 1, -1, 1, -1, 1)  # already standardized
    strategy, asked = fitted("expected-change", Logistic(), labeled, y=(0, 1, 0, 2, 1, 2)), items(0, 2)
    expected = [
        sum(p[y] * np.linalg.norm(np.outer(p - np.eye(3)[y], [x, 1])) for y in range(3))
        for x, p in zip([0, 2], strategy.model.predict_proba(asked), strict=True)
    ]
    assert strategy.score(asked) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["expected-error", "log-gain"])
def test_lookaheads_match_refitting_by_hand(name):
    x, y = [[1, 0, 1], [1, 1, 0], [0, 0, 1], [0, 1, 1], [0, 0, 0]], [1, 1, 0, 0, 0]
    asked = [[1, 1, 1], [0, 1, 0], [1, 0, 0]]

    def bayes(x, y):
        return BernoulliNB(class_prior=(np.bincount(y) + 1) / (len(y) + 2)).fit(x, y)

    def loss(model):
        if name == "log-gain":
            return -np.log(model.predict_proba(x)[range(5), y]).mean()
        return stats.entropy(model.predict_proba(asked), axis=1).mean()

    expected = [
        sum(chances[label] * loss(bayes([*x, row], [*y, label])) for label in (0, 1))
        for row, chances in zip(asked, bayes(x, y).predict_proba(asked), strict=True)
    ]
    strategy = fitted(name, NaiveBayes(), items(*x), y)
    assert strategy.expected_losses(items(*asked)) == pytest.approx(expected, abs=1e-5)
    assert strategy.order(items(*asked), np.zeros(3), 3).tolist() == np.argsort(expected).tolist()


def test_a_lookahead_fits_for_its_sub_pool_only():
    made = []
    strategy = fitted(
        ExpectedError(4), NaiveBayes(), new_model=lambda: made.append(1) or NaiveBayes(), batch_size=2
    )
    order = strategy.order(items(*np.linspace(0, 1, 20)), -np.arange(20.0), 20).tolist()
    assert len(made) == 4 * 2
    assert sorted(order[:2] + order[-2:]) == [0, 1, 2, 3]


# This pool has variance 1, so distances are as written and the mean squared distance is 2.
POOL = items(1, 1, 3, 3)
UNSURE = Told([[0.5, 0.5], [0.5, 0.5], [0.8, 0.2], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]])


@pytest.mark.parametrize("beta", [1, 2])
def test_information_density(beta):
    densities = [(1 + exp(-4 / 2)) / 2, exp(-1 / 2), (exp(-16 / 2) + exp(-4 / 2)) / 2]
    entropies = [log(2), -0.8 * log(0.8) - 0.2 * log(0.2), log(2)]
    scores = fitted(InformationDensity(beta), UNSURE, pool=POOL).score(items(1, 2, 5))
    assert scores == pytest.approx(np.array(entropies) * np.array(densities) ** beta, rel=1e-5)


def test_distant_margin_keeps_away_from_labels_and_from_its_own_picks():
    strategy, asked = fitted("distant-margin", UNSURE, items(0, 1), pool=POOL), items(1, 2, 3, 5, 5)
    scores = strategy.score(asked)
    assert scores == pytest.approx(
        [0, 0.4 * (1 - exp(-1 / 2)), 1 - exp(-4 / 2), *[1 - exp(-16 / 2)] * 2], abs=1e-5
    )
    assert asked.numbers[strategy.order(asked, scores, 3), 0].tolist() == [5, 3, 2]


def test_relevance_is_the_probability_of_the_named_class():
    assert fitted("relevance", THREE, positive=2).score(items(0, 1, 2)) == pytest.approx([0, 0.3, 0.7])
    assert not registry.holds_reserve("relevance")
    assert registry.holds_reserve("margin")


def test_relevance_keeps_to_the_rare_class_when_it_has_most_labels():
    model = Told([[0.9, 0.1, 0], [0.1, 0.9, 0]])
    strategy = fitted("relevance", model, items(1, 1, 1, 0), y=(1, 1, 1, 0), pool=items(*[0] * 17, 1, 1, 1))
    assert strategy.score(items(0, 1)) == pytest.approx([0.1, 0.9])
