"""The numerical methods, against references. benchmarks/ has the comparisons on real crowds and with cleanlab."""

from collections import Counter
from functools import partial

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from annotate_server.learning import agreement, registry, suspects, votes
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features
from tests.teams.crowds import voted

pytestmark = pytest.mark.teams
BALLOTS = st.lists(st.dictionaries(st.integers(0, 3), st.integers(0, 2), min_size=1), min_size=1, max_size=25)


def reference(ballots, people=range(4)):
    table = [[float(ballot.get(person, np.nan)) for ballot in ballots] for person in people]
    return krippendorff.alpha(table, level_of_measurement="nominal")


@given(BALLOTS)
def test_alpha_matches_the_reference_overall_by_class_and_by_pair(ballots):
    shared = [ballot for ballot in ballots if len(ballot) > 1]
    found = agreement.alpha(ballot.values() for ballot in ballots)
    assert (found is None) == (len({vote for ballot in shared for vote in ballot.values()}) < 2)
    assume(found)
    assert found.value == pytest.approx(reference(ballots))
    for value, each in agreement.by_class([[vote] for vote in ballot.values()] for ballot in ballots).items():
        against_the_rest = [{person: vote == value for person, vote in ballot.items()} for ballot in ballots]
        assert each.alpha == pytest.approx(reference(against_the_rest))
    for pair in agreement.by_pair(ballots, 10):
        assert pair.items == sum(set(pair.people) <= ballot.keys() for ballot in ballots)
        assert pair.alpha is None or pair.alpha == pytest.approx(reference(ballots, pair.people))


def test_the_interval_of_alpha_holds_the_truth():
    random, held = np.random.default_rng(0), 0
    for _ in range(60):
        truth = random.integers(2, size=150)
        found = agreement.alpha(np.transpose([voted(truth, 0.9, 2, random) for _ in range(2)]).tolist(), True)
        held += found.low < (2 * 0.9 - 1) ** 2 < found.high
    assert 52 <= held < 60


def crowd(n_classes, seed, items=600, per_item=5):
    """Thirty people, of whom a third are careless and two always give the first class."""
    random = np.random.default_rng(seed)
    truth = random.choice(n_classes, items, p=random.dirichlet(np.full(n_classes, 5)))
    skills = np.r_[random.uniform(0.7, 0.95, 20), random.uniform(1 / n_classes, 0.6, 10)]
    said = np.array([voted(truth, skill, n_classes, random) for skill in skills])
    said[-2:] = 0
    chosen = [random.choice(30, per_item, replace=False).tolist() for _ in truth]
    return [{person: said[person, item] for person in each} for item, each in enumerate(chosen)], truth, said


def combined(ballots, n_classes):
    ballots = [{person: str(vote) for person, vote in ballot.items()} for ballot in ballots]
    learned, people = votes.learn(ballots, [None] * len(ballots), n_classes)
    return [
        int(max(odds, key=odds.get)) for odds in (learned.weigh(each, people) for each in ballots)
    ], people


def dawid_skene(ballots, n_classes):
    """As in the paper of 1979: a full confusion matrix for each person, by maximum likelihood."""
    counts = np.zeros((len(ballots), 30, n_classes))
    for item, ballot in enumerate(ballots):
        counts[item, list(ballot), list(ballot.values())] = 1
    belief = counts.sum(axis=1) / counts.sum(axis=(1, 2))[:, None]
    for _ in range(30):
        confusion = np.tensordot(belief, counts, (0, 0)) + 1e-10
        logs = np.log(confusion / confusion.sum(axis=2, keepdims=True))
        belief = belief.mean(axis=0) * np.exp(np.tensordot(counts, logs, ((1, 2), (1, 2))))
        belief /= belief.sum(axis=1, keepdims=True)
    return belief.argmax(axis=1)


@pytest.mark.parametrize("n_classes", [2, 5, 20])
def test_weighted_votes_match_dawid_skene_and_beat_the_majority(n_classes):
    right = np.zeros(3)
    for seed in range(3):
        ballots, truth, said = crowd(n_classes, seed)
        ours, people = combined(ballots, n_classes)
        majority = [Counter(ballot.values()).most_common(1)[0][0] for ballot in ballots]
        right += np.sum([ours, dawid_skene(ballots, n_classes), majority] == truth, axis=1)
        errors = [people[person].accuracy - np.mean(said[person] == truth) for person in people]
        assert np.abs(errors).mean() < 0.06
    # With two classes it is the same model but for its priors, so either may be ahead by a few of 1,800 items.
    assert right[0] >= right[1] - 5 * (n_classes == 2) and right[0] > right[2]


def test_two_people_alone_are_not_judged_but_gold_judges_them():
    ballots = [{1: "a", 2: "b"}] * 30 + [{1: "b", 2: "b"}] * 5
    assert votes.learn(ballots, [None] * 35, 2)[1] == {}
    people = votes.learn(ballots, ["a"] * 10 + [None] * 25, 2)[1]
    assert people[1].accuracy > 0.8 > 0.4 > people[2].accuracy


@given(BALLOTS, st.integers(2, 30))
def test_any_votes_give_finite_odds(ballots, n_classes):
    ballots = [{person: str(vote) for person, vote in ballot.items()} for ballot in ballots]
    learned, people = votes.learn(ballots, [None] * len(ballots), n_classes)
    assert np.isfinite(list(learned.weigh({**ballots[0], 99: "new"}, people).values())).all()


@pytest.mark.parametrize("load", [datasets.load_digits, datasets.load_breast_cancer, datasets.load_wine])
def test_flipped_labels_come_first_as_often_as_by_cleanlabs_method(load):
    """cleanlab's default ranks by the label's probability under logistic regression, in five folds."""
    x, truth = (each[:400] for each in load(return_X_y=True))
    n_classes, features = truth.max() + 1, Features.from_array(x.astype(np.float32))
    y = voted(truth, 0.9, n_classes, np.random.default_rng(0))
    wrong, data = y != truth, TrainingSet(features, y, n_classes, features)
    ours = suspects.find(data, partial(registry.new_model, "auto"))
    probabilities = cross_val_predict(LogisticRegression(max_iter=500), scale(x), y, method="predict_proba")
    theirs = np.argsort(probabilities[np.arange(len(y)), y])
    hits = [wrong[rows[: wrong.sum()]].sum() for rows in (ours.rows, theirs)]
    assert hits[0] >= hits[1] and hits[0] >= 0.75 * wrong.sum()
    assert (ours.classes != y[ours.rows]).all()


def test_a_few_hints_dont_settle_a_long_duel():
    """If the second is the careless one, four agreements in a row have a chance of one in two. That is all we know."""
    duel = [{1: str(item), 2: str(item + (item % 6 == 0))} for item in range(60)]
    hints = [{2: str(item), 3: str(item)} for item in range(4)]
    scale, people = votes.learn(duel + hints, [None] * 64, 77)
    one, other = scale.weigh({1: "70", 2: "71"}, people).values()
    assert 0 < other - one < np.log(6)
