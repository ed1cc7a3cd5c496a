"""Learning and estimating where an item has a set of classes."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from annotate_server.errors import InvalidInput
from annotate_server.learning import drift
from annotate_server.learning.cycle import Evidence, Setup
from annotate_server.learning.estimates import progress
from annotate_server.learning.multi_label import blend, cycle
from annotate_server.learning.multi_label.cycle import learn
from annotate_server.learning.multi_label.estimates import estimate
from annotate_server.learning.multi_label.model import thresholds
from annotate_server.learning.multi_label.picking import STRATEGIES
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features
from annotate_server.store.sql.classes import Classes
from annotate_server.tasks.multi_label.task import MultiLabel

X = np.random.default_rng(0).normal(size=(600, 4))
Y = np.column_stack([X[:, 0] > 0, X[:, 1] > 0.5, X[:, 2] > 1.2, np.zeros(600, bool)])
POOL = Features.from_array(X)
SETUP = Setup(4)


def evidence(y, audited=0):
    reserved = np.arange(len(y)) < audited
    return Evidence(POOL.take(slice(len(y))), y, reserved, 1.0 * reserved, POOL)


@pytest.mark.parametrize("model", ["auto", "logistic"])
def test_sets_are_learned_with_the_empty_one_and_without_unseen_classes(model):
    learned = pickle.loads(pickle.dumps(learn(replace(SETUP, model=model), evidence(Y[:200], 40))))
    chosen, probabilities = learned.predictor.predict(POOL.take(slice(200, None)))
    assert (chosen == Y[200:]).all(axis=1).mean() > 0.85
    assert not chosen[:, 3].any()
    assert np.abs(probabilities.mean(axis=0) - Y.mean(axis=0)).max() < 0.06
    assert learned.report["labels"] == Y[:200].sum(axis=0).tolist()
    assert learned.report["estimates"]["accuracy"]["low"] > 0.65
    left = progress.unfound(learned.report, 2, 600)
    assert left["low"] <= Y[200:, 2].sum() <= left["high"]


def test_past_the_exact_solution_members_are_tried_on_a_sample(monkeypatch):
    monkeypatch.setattr(blend, "EXACT", 100)
    learned = learn(SETUP, evidence(Y[:300]))
    assert "100 labels" in learned.report["model"]["reason"]
    assert (learned.predictor.predict(POOL)[0] == Y)[300:].all(axis=1).mean() > 0.85


def test_where_every_label_has_a_class_so_has_every_prediction():
    y = Y[:150] | (~Y[:150].any(axis=1, keepdims=True) & (np.arange(150)[:, None] % 3 == np.arange(4)))
    assert learn(SETUP, evidence(y)).predictor.predict(POOL)[0].any(axis=1).all()


@pytest.mark.parametrize("y", [Y[:0], np.zeros((5, 4), bool), np.tile([True, True, False, False], (5, 1))])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_labels_that_are_all_alike_give_picks_and_no_model(y, strategy):
    learned, some = learn(replace(SETUP, strategy=strategy), evidence(y)), POOL.take(slice(40))
    assert learned.predictor is None
    assert len(set(learned.picker.order(some, learned.picker.score(some), 10))) == 10


def test_one_class_on_one_item_is_enough_for_a_model_and_an_estimate():
    y = np.zeros((12, 4), bool)
    y[3, 1] = True
    learned = learn(SETUP, evidence(y, 12))
    assert np.isfinite(learned.predictor.predict(POOL)[1]).all()
    assert learned.report["estimates"]["classes"][1]["recall"] is None


@pytest.mark.parametrize("strategy", ["auto", "margin"])
def test_picks_are_the_doubtful_items_whatever_the_reserve_says(strategy):
    setup, flipped = replace(SETUP, strategy=strategy), np.vstack([~Y[:20], Y[20:100]])
    pickers = [learn(setup, evidence(y, 20)).picker for y in (Y[:100], flipped)]
    first, second = (each.order(POOL, each.score(POOL), 30) for each in pickers)
    assert first.tolist() == second.tolist()
    nearest = np.abs(X[:, :3] - [0, 0.5, 1.2]).min(axis=1)
    assert nearest[first].mean() < nearest.mean() * 2 / 3


def test_a_held_out_prediction_owes_nothing_to_its_own_label():
    changed = Y[:60].copy()
    changed[0] = ~changed[0]
    one, other = (
        cycle.held_out("auto", TrainingSet(POOL.take(slice(60)), y, 4, POOL), np.arange(6))[1]
        for y in (Y[:60], changed)
    )
    assert np.array_equal(one[0], other[0])
    assert not np.allclose(one[1], other[1])


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_the_values_are_those_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    actual, weights = rng.random((80, 3)) < 0.4, rng.choice([1.0, 3.0], 80)
    chances = (rng.random((80, 3)) + 0.4 * actual) / 1.4
    chosen = chances > 0.5
    found = estimate(actual, chosen, chances, weights, np.ones(3, bool))
    pairs = [
        (found["accuracy"], np.average((actual == chosen).all(axis=1), weights=weights)),
        (found["macro"]["auc"], roc_auc_score(actual, chances, sample_weight=weights)),
    ]
    for average in "micro", "macro":
        theirs = precision_recall_fscore_support(actual, chosen, average=average, sample_weight=weights)
        pairs += zip(map(found[average].get, ("precision", "recall", "f1")), theirs, strict=False)
    for ours, value in pairs:
        corrected = ours is found["macro"]["f1"]  # for its bias
        assert ours["low"] < ours["value"] == pytest.approx(value, abs=5e-3 if corrected else 1e-4)
        assert ours["high"] > ours["value"]


def test_classes_that_go_wrong_together_do_not_narrow_a_micro_interval():
    rng = np.random.default_rng(0)
    actual, chosen = rng.random((2, 100, 1)) < 0.5
    one, ten = (
        estimate(
            *np.tile([actual, chosen], times), np.zeros((100, times)), np.ones(100), np.ones(times, bool)
        )
        for times in (1, 10)
    )
    assert ten["micro"]["f1"] == pytest.approx(one["micro"]["f1"], abs=0.003)


def test_a_rare_class_gets_a_low_threshold_and_a_clear_one_does_not():
    rare, clear = np.linspace(0, 0.1, 1000), np.where(np.arange(1000) < 300, 0.97, 0.05)
    cuts = thresholds(np.column_stack([rare, clear]))
    assert (rare > cuts[0]).sum() == 50
    assert 0.4 < cuts[1] <= 0.5


def test_stability_is_about_whole_sets_of_the_same_classes():
    before, after = (learn(SETUP, evidence(Y[:size])) for size in (30, 120))
    same = (before.predictor.predict(POOL)[0] == after.predictor.predict(POOL)[0]).all(axis=1).mean()
    found = MultiLabel(Classes([])).stability(before.report, after.report, ([1, 2, 3, 4], [1, 2, 3, 4]))
    assert found["agreement"] == pytest.approx(same)
    assert (
        MultiLabel(Classes([])).stability(before.report, after.report, ([1, 2, 3, 4], [1, 2, 3, 5])) is None
    )


def test_drift_is_found_in_one_class_of_many():
    recent, predicted = np.arange(600) >= 300, Y.copy()
    assert drift.differences(POOL, recent, [], predicted) == []
    predicted[500:, 3] = True
    (found,) = drift.differences(POOL, recent, [], predicted)
    assert (found.where, found.distance) == ("predictions", pytest.approx(1 / 3))


@pytest.mark.parametrize(("change", "cause"), [({"strategy": "qbc"}, "qbc"), ({"measure": "f1"}, "tuned")])
def test_what_is_not_offered_is_refused(change, cause):
    with pytest.raises(InvalidInput, match=cause):
        cycle.check(replace(SETUP, **change))
