import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score, precision_score, recall_score
from sklearn.neighbors import KNeighborsClassifier

from annotate_server.learning import cycle
from annotate_server.learning.estimates import progress, report
from annotate_server.learning.models.logistic import Logistic
from annotate_server.predicting.inputs.features import Features


def task(shares=(0.9, 0.1), labeled=300, audited=100):
    x, y = make_classification(
        3000, 8, n_informative=4, n_classes=len(shares), weights=list(shares), class_sep=0.6, random_state=4
    )
    features, in_audit = Features.from_array(x), np.arange(labeled) < audited
    evidence = cycle.Evidence(
        features.take(slice(labeled)), y[:labeled], in_audit, in_audit * 10.0, features.take(slice(1000))
    )
    return evidence, features.take(slice(1000, None)), y[1000:]


def setup(count=2, **choices):
    return cycle.Setup(count, **{"model": "logistic", "strategy": "margin", **choices})


def test_a_model_that_memorizes_is_not_scored_on_what_it_saw():
    evidence, _, _ = task()
    noises = (replace(evidence, y=y) for y in np.random.default_rng(0).integers(2, size=(20, 300)))
    reports = [cycle.learn(setup(model=KNeighborsClassifier(1)), noise).report for noise in noises]
    found = [each["estimates"]["accuracy"] for each in reports]
    assert np.mean([each["value"] for each in found]) == pytest.approx(0.5, abs=0.035)


@pytest.mark.parametrize("measure", [None, "f1"])
@pytest.mark.parametrize("reserved", [True, False])
def test_an_audit_label_has_no_part_in_its_own_prediction(monkeypatch, measure, reserved):
    samples = []
    monkeypatch.setattr(report, "on_audit", lambda data, rows, sample, pool: samples.append(sample) or {})
    evidence, _, _ = task(labeled=80, audited=40)
    evidence = replace(evidence, reserved=evidence.reserved & reserved)
    fold = (np.arange(80) % 5 == 0) & (evidence.audit_weights > 0)
    for y in (evidence.y, np.where(fold, 1 - evidence.y, evidence.y)):
        cycle.learn(setup(measure=measure), replace(evidence, y=y))
    before, after = samples
    assert np.array_equal(before.probabilities[::5], after.probabilities[::5])
    assert np.array_equal(before.predicted[::5], after.predicted[::5])
    assert not np.array_equal(before.probabilities[1::5], after.probabilities[1::5])


def test_the_reserve_moves_the_served_model_and_not_the_picks():
    evidence, test, _ = task()
    flipped = replace(evidence, y=np.where(evidence.reserved, 1 - evidence.y, evidence.y))
    one, other = (cycle.learn(setup(), each, assess=False) for each in (evidence, flipped))
    assert np.array_equal(one.picker.score(test), other.picker.score(test))
    assert not np.allclose(one.predictor.predict(test)[1], other.predictor.predict(test)[1])
    assert one.report == {}


def test_the_threshold_serves_the_named_measure():
    evidence, test, y = task()
    chosen = {
        measure: cycle.learn(setup(measure=measure), evidence, assess=False).predictor.predict(test)[0]
        for measure in (None, "auc", "f1", "recall", "precision")
    }
    assert np.array_equal(chosen["auc"], chosen[None])
    assert f1_score(y, chosen["f1"]) > f1_score(y, chosen[None]) + 0.05
    assert recall_score(y, chosen["recall"]) > recall_score(y, chosen["f1"]) + 0.05
    assert precision_score(y, chosen["precision"]) > precision_score(y, chosen["recall"]) + 0.05


@pytest.mark.parametrize(("positive", "scored"), [(None, [0, 1, 2]), (2, [2])])
def test_tuning_with_three_classes(positive, scored):
    evidence, test, y = task((0.8, 0.1, 0.1))
    plain, tuned = (
        cycle.learn(setup(3, measure=measure, positive=positive), evidence).predictor.predict(test)[0]
        for measure in (None, "recall")
    )
    plain, tuned = (recall_score(y, each, labels=scored, average="macro") for each in (plain, tuned))
    assert tuned > plain + 0.05


class Contrary(Logistic):
    def decide(self, probabilities):
        return probabilities.argmin(axis=1)

    def describe(self):
        return {"name": "contrary"}


def test_estimates_are_about_the_decisions_that_are_served():
    evidence, test, y = task()
    learned = cycle.learn(setup(model=Contrary()), evidence)
    served = np.mean(pickle.loads(pickle.dumps(learned.predictor)).predict(test)[0] == y)
    assert served < learned.report["estimates"]["accuracy"]["high"] < 0.3
    assert learned.report["model"] == {"name": "contrary"}


@pytest.mark.parametrize("measure", [None, "f1"])
@pytest.mark.parametrize("model", ["logistic", "auto"])
@pytest.mark.parametrize(("labeled", "audited"), [(12, 0), (12, 3), (12, 12), (40, 11)])
def test_one_positive_label_is_enough_for_a_report(model, measure, labeled, audited):
    evidence, _, _ = task(labeled=labeled, audited=audited)
    evidence = replace(evidence, y=(np.arange(labeled) == 0).astype(int))
    found = cycle.learn(setup(3, model=model, measure=measure), evidence).report
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert found["audit_size"] == audited
    assert (found["estimates"] is None) == (audited < 10)


def test_intervals_allow_for_audit_labels_that_teach_each_other():
    """Twenty classes share 60 labels, so whether one is right often hangs on another."""
    held = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        y = rng.integers(20, size=1060)
        features = Features.from_array(rng.normal(size=(20, 8))[y] + 0.7 * rng.normal(size=(1060, 8)))
        labeled, audited = features.take(slice(60)), np.arange(60) < 30
        evidence = cycle.Evidence(labeled, y[:60], audited, 1.0 * audited, labeled)
        learned = cycle.learn(cycle.Setup(20, KNeighborsClassifier(1), "random"), evidence)
        found = learned.report["estimates"]["accuracy"]
        true = np.mean(learned.predictor.predict(features.take(slice(60, None)))[0] == y[60:])
        held.append(found["low"] <= true <= found["high"])

    assert np.mean(held) >= 0.93


class Hopeful(Logistic):
    """Like a model that has seen mostly the likeliest items, it gives every item some chance."""

    def predict_proba(self, features):
        return 0.9 * super().predict_proba(features) + [0, 0.1]


def test_what_a_search_has_left_is_not_the_hope_of_its_model():
    rng = np.random.default_rng(0)
    y = (rng.random(2000) < 0.05).astype(int)
    x = rng.normal(size=(2000, 2)) + np.outer(y, [3, 0])
    features, audited = Features.from_array(x), np.arange(2000) < 60
    done = audited | (x[:, 0] > 2.3)
    evidence = cycle.Evidence(
        features.take(done), y[done], np.zeros(done.sum(), bool), 1.0 * audited[done], features
    )
    learned = cycle.learn(cycle.Setup(2, Hopeful(), "relevance", positive=1), evidence)
    assert progress.unfound(learned.report, 1, 2000)["value"] == pytest.approx(y[~done].sum(), abs=20)
