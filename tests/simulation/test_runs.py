"""The protocols, the replayed loop, and experiments of many runs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import BernoulliNB

from annotate_server.errors import InvalidInput
from annotate_server.learning.models.naive_bayes import NaiveBayes
from annotate_server.simulation import Challenge, Dataset, Method, Protocol, replay, runs, simulate
from annotate_server.simulation.measures import alc


def numbered(size=300, every=5):
    """The first column tells the rows apart, and the second is a noisy sign of the class."""
    y = np.arange(size) % every == 0
    return Dataset.from_arrays(np.column_stack([np.arange(size), np.random.default_rng(0).normal(2 * y)]), y)


def ids(features):
    return features.numbers[:, 0].astype(int).tolist()


DATA = numbered()
MARGIN, RANDOM = Method("margin", "naive-bayes"), Method("random", "naive-bayes")


@pytest.fixture
def rounds(monkeypatch):
    """The evidence of each call of the server's `learn`, with what it returned."""
    seen, learn = [], runs.learn

    def recording(setup, evidence, **options):
        seen.append((evidence, learn(setup, evidence, **options)))
        return seen[-1][1]

    monkeypatch.setattr(runs, "learn", recording)
    return seen


def test_a_split_is_stratified_and_new_for_each_trial():
    first, second = (Protocol().trial(DATA, number) for number in (0, 1))
    assert sorted(ids(first.pool) + ids(first.test)) == list(range(300))
    assert np.bincount(first.test_y).tolist() == [72, 18]
    assert np.bincount(first.y[first.first]).tolist() == [5, 5]
    assert set(ids(first.test)) != set(ids(second.test))


def test_folds_cover_the_rows_and_a_folds_trials_differ_in_their_sub_pool():
    protocol = Protocol(folds=3, trials=2, sub_pool=100)
    trials = [protocol.trial(DATA, number) for number in range(protocol.n_trials)]
    assert sorted(row for trial in trials[:3] for row in ids(trial.test)) == list(range(300))
    assert ids(trials[0].test) == ids(trials[3].test)
    assert set(ids(trials[0].pool)) != set(ids(trials[3].pool))
    assert all(len(set(ids(trial.pool)) - set(ids(trial.test))) == 100 for trial in trials)
    assert np.bincount(replace(protocol, test_size=20).trial(DATA, 0).test_y).tolist() == [16, 4]


@settings(max_examples=20)
@given(st.integers(1, 70), st.integers(4, 30), st.sampled_from([0, 0.2, 0.9, 1]), st.sampled_from([0, None]))
def test_a_run_ends_at_its_budget_or_with_the_pool(budget, batch_size, share, bootstrap):
    protocol = Protocol(budget, batch_size, bootstrap=bootstrap, sub_pool=50)
    curve = replay(DATA, replace(MARGIN, random_share=share), protocol).curve
    labels = [point["labels"] for point in curve]
    assert labels[-1] == min(budget, 50)
    assert set(np.diff(labels[:-1])) <= {batch_size}
    assert budget < 50 or curve[-1]["found"] == protocol.trial(DATA, 0).y.sum()


def test_margin_matches_a_loop_written_by_hand():
    protocol = Protocol(budget=50)
    trial = protocol.trial(DATA, 0)
    pool, test = (
        (f.numbers - trial.pool.numbers.mean(0)) / trial.pool.numbers.std(0) for f in (trial.pool, trial.test)
    )
    labeled = trial.first.tolist()
    for point in replay(DATA, Method("margin", "logistic"), protocol).curve:
        model = LogisticRegression(tol=1e-8).fit(pool[labeled].astype(float), trial.y[labeled])
        assert point["accuracy"] == model.score(test, trial.test_y)
        assert point["auc"] == pytest.approx(roc_auc_score(trial.test_y, model.decision_function(test)))
        labeled += [row for row in np.argsort(np.abs(model.decision_function(pool))) if row not in labeled][
            :10
        ]


def test_random_picks_take_the_reserve_in_key_order_and_the_strategy_never_does(rounds):
    protocol = Protocol(budget=110)
    replay(DATA, replace(MARGIN, random_share=0.2), protocol)
    trial, (evidence, _) = protocol.trial(DATA, 0), rounds[-1]
    key_of = dict(zip(ids(trial.pool), trial.draw_orders, strict=True))
    keys = np.array([key_of[row] for row in ids(evidence.features)])
    assert keys[evidence.reserved].tolist() == sorted(np.delete(trial.draw_orders, trial.first))[:20]
    assert keys[10:][~evidence.reserved[10:]].min() >= 0.2
    assert (evidence.audit_weights[evidence.reserved] > 0).all()


def test_only_auto_has_a_random_share_of_its_own():
    assert [Method(strategy).share for strategy in ("auto", "margin", "random")] == [0.2, 0, 0]


def test_relevance_finds_the_rare_class_and_holds_nothing_back(rounds):
    protocol = Protocol(budget=50)
    by_chance = replay(DATA, RANDOM, protocol).curve[-1]["found"]
    assert (
        replay(DATA, Method("relevance", "naive-bayes", 0.2), protocol).curve[-1]["found"] > 1.5 * by_chance
    )
    assert not rounds[-1][0].reserved.any()


def test_a_shifted_threshold_trades_recall_and_leaves_auc():
    plain, shifted = (replay(DATA, replace(RANDOM, threshold=t), Protocol(60)).curve[-1] for t in (None, 0.8))
    assert shifted["auc"] == plain["auc"]
    assert shifted["recall"] < plain["recall"]


def test_the_challenge_doubles_from_one_positive_and_scores_every_unlabeled_row(rounds):
    run = replay(DATA, RANDOM, Challenge(budget=50))
    labels = [point["labels"] for point in run.curve]
    assert labels == [1, 2, 4, 8, 16, 32, 50]
    assert (run.curve[0]["found"], run.curve[0]["auc"]) == (1, 0.5)
    evidence, learned = rounds[-1]
    rest = np.delete(np.arange(300), ids(evidence.features))
    scores = learned.predictor.predict(DATA.features.take(rest))[1][:, 1]
    assert run.curve[-1]["auc"] == pytest.approx(roc_auc_score(DATA.y[rest], scores))
    assert run.alc == alc(labels, [point["auc"] for point in run.curve], 50)


class Reader(NaiveBayes):
    uses_vectors = True


def test_only_a_model_that_asks_gets_the_vectors(rounds):
    data = replace(DATA, features=DATA.features.with_vectors(np.ones((300, 4), np.float32)))
    simulate([data], [RANDOM, Method("random", Reader())], Protocol(budget=10, bootstrap=5, trials=1))
    assert [evidence.features.widths["vectors"] for evidence, _ in rounds] == [0, 4]


def test_runs_depend_on_the_seed_and_not_on_the_jobs_or_their_company():
    protocol, methods = Protocol(budget=30, trials=2), [MARGIN, Method("qbc", BernoulliNB())]
    found = simulate([DATA], methods, protocol)
    assert simulate([DATA], methods, protocol, jobs=2) == found
    assert simulate([DATA], methods[1:], protocol) == found[2:]
    assert simulate([DATA], methods[:1], replace(protocol, seed=1)) != found[:2]


def test_an_interrupted_experiment_resumes_and_a_changed_one_does_not(tmp_path, rounds):
    protocol = Protocol(budget=20, trials=3)

    def interrupt(run):
        if run.trial == 1:
            raise KeyboardInterrupt

    def runs_made(data, method, protocol):
        rounds.clear()
        simulate([data], [method], protocol, checkpoint=tmp_path)
        return sum(len(evidence.y) == 10 for evidence, _ in rounds)

    with pytest.raises(KeyboardInterrupt):
        simulate([DATA], [MARGIN], protocol, checkpoint=tmp_path, progress=interrupt)
    assert runs_made(numbered(), MARGIN, protocol) == 1
    assert simulate([DATA], [MARGIN], protocol, checkpoint=tmp_path) == simulate([DATA], [MARGIN], protocol)
    assert runs_made(DATA, MARGIN, replace(protocol, trials=4)) == 1
    assert runs_made(DATA, MARGIN, replace(protocol, budget=30)) == 3
    assert runs_made(replace(DATA, y=DATA.y[::-1]), MARGIN, protocol) == 3
    swapped = replace(DATA.features, numbers=DATA.features.numbers[:, ::-1])
    assert runs_made(replace(DATA, features=swapped), MARGIN, protocol) == 3
    assert runs_made(DATA, Method("margin", NaiveBayes(1)), protocol) == 3
    assert runs_made(DATA, Method("margin", NaiveBayes(2)), protocol) == 3


def test_synthetic_data_has_its_share_and_follows_naive_bayes():
    data = Dataset.synthetic(0.1, seed=1, rows=4000, columns=100)
    x = data.features.numbers
    assert (data.y.mean(), set(x.ravel()), data.positive) == (0.1, {0, 1}, 1)
    assert np.abs(np.corrcoef(x[data.y == 0].T) - np.eye(100)).max() < 0.09
    assert roc_auc_score(data.y, BernoulliNB().fit(x, data.y).predict_proba(x)[:, 1]) > 0.98


@pytest.mark.parametrize(
    ("y", "named", "positive"), [("aab", None, 1), ("abb", None, 0), ("aab", "a", 0), ("abc", None, None)]
)
def test_the_positive_class_is_the_rarer_of_two_unless_named(y, named, positive):
    assert Dataset.from_arrays(sparse.eye(3), list(y), positive=named).positive == positive


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Dataset.from_arrays([[1], [2]], [0]), "a row for each label"),
        (lambda: Dataset.from_arrays([["a"], ["b"]], [0, 1]), "numbers only"),
        (lambda: Dataset.from_arrays([[np.inf], [1]], [0, 1]), "not finite"),
        (lambda: Dataset.from_arrays([[1], [2]], [0, 0]), "has 1"),
        (lambda: Protocol(folds=1), "folds must be at least 2"),
        (lambda: replay(DATA, MARGIN, Protocol(budget=5, bootstrap=5)), "takes 10 labels"),
        (lambda: replay(numbered(3, 2), MARGIN, Protocol()), "too few rows"),
        (lambda: replay(numbered(100, 40), MARGIN, Protocol(folds=5)), "too few rows"),
        (
            lambda: replay(Dataset.from_arrays(np.eye(30), np.arange(30) % 3), MARGIN, Challenge()),
            "two classes",
        ),
        (lambda: simulate([DATA], [MARGIN, MARGIN], Protocol()), "occurs twice"),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises(InvalidInput, match=cause):
        attempt()
