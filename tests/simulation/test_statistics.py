"""The measures, the ALC and the tests of significance."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from annotate_server.errors import InvalidInput
from annotate_server.simulation import Results, Run
from annotate_server.simulation.measures import alc, measure
from annotate_server.simulation.statistics import rank, tally, verdict


@pytest.mark.parametrize(("budget", "expected"), [(8, 0.4667), (16, 0.55)])
def test_alc_of_the_worked_example(budget, expected):
    assert alc([1, 2, 4, 8], [0.5, 0.7, 0.8, 0.9], budget) == pytest.approx(expected, abs=5e-5)


def test_alc_runs_from_guessing_to_perfect():
    assert alc([1, 7], [0.5, 0.5], 100) == pytest.approx(0)
    assert alc([1], [1.0], 100) == pytest.approx(1)
    assert alc([100], [1.0], 100) == pytest.approx(0.5)
    with pytest.raises(InvalidInput, match="budget"):
        alc([1, 8], [0.5, 0.9], 4)


@given(st.integers(0, 9999), st.integers(2, 5), st.integers(2, 30), st.sampled_from([None, 0, 1]))
def test_measures_are_scikit_learns(seed, n_classes, rows, positive):
    rng = np.random.default_rng(seed)
    y, predicted = rng.integers(n_classes, size=(2, rows))
    assume({0, 1} <= set(y))
    scores = rng.integers(4, size=(rows, n_classes)) / 4
    labels = None if positive is None else [positive]
    ratios = metrics.precision_recall_fscore_support(
        y, predicted, labels=labels, average="macro", zero_division=0
    )
    auc = np.mean([metrics.roc_auc_score(y == c, scores[:, c]) for c in labels or set(y)])
    found = measure(y, predicted, scores, positive)
    assert list(found) == ["accuracy", "auc", "precision", "recall", "f1"]
    assert list(found.values()) == pytest.approx([metrics.accuracy_score(y, predicted), auc, *ratios[:3]])


def test_undefined_precision_is_zero():
    assert measure(np.array([0, 1]), np.array([0, 0]), np.full((2, 2), 0.5), positive=1)["precision"] == 0


@given(st.integers(0, 9999), st.integers(2, 30), st.floats(-1.5, 1.5))
def test_a_verdict_is_the_paired_t_tests(seed, size, lead):
    ours, theirs = np.random.default_rng(seed).normal([[lead], [0]], 1, (2, size))
    test = stats.ttest_rel(ours, theirs)
    assert verdict(ours, theirs) == (
        "tie" if test.pvalue >= 0.05 else "win" if test.statistic > 0 else "loss"
    )


def test_verdicts_without_variance():
    found = [verdict([1, 1], [1, 1]), verdict([2, 2], [1, 1]), verdict([0, 0], [1, 1]), verdict([2], [1])]
    assert found == ["tie", "win", "loss", "tie"]
    assert tally(found) == "1/2/1"


@given(st.integers(0, 9999), st.integers(3, 12), st.integers(3, 6))
def test_friedman_is_scipys_with_ties(seed, sets, methods):
    scores = np.random.default_rng(seed).integers(4, size=(sets, methods))
    assert rank(scores).p_value == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)


def test_nemenyi_for_four_methods_on_fourteen_sets():
    ranks = rank(np.tile([0.9, 0.8, 0.7, 0.6], (14, 1)))
    assert ranks.mean_ranks == [1, 2, 3, 4]
    assert ranks.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)
    assert ranks.differ(0, 2)
    assert not ranks.differ(0, 1)
    assert rank(np.ones((5, 2))).p_value == 1


def test_results_pair_by_points_or_by_trials_against_the_same_models_random_picks():
    def run(model, strategy, trial, level):
        curve = [{"labels": n, "f1": level + n / 1000} for n in (10, 20, 30)]
        return Run("data", f"{model}+{strategy}", strategy, model, 0.0, trial, curve)

    levels = {
        ("a", "random"): (0.1, 0.1),
        ("b", "margin"): (0.8, 0.4),
        ("b", "random"): (0.5, 0.5),
        ("c", "qbc"): (0, 0),
    }
    results = Results([run(*method, trial, levels[method][trial]) for method in levels for trial in (0, 1)])
    assert [results.baseline(method) for method in results.methods] == [None, "b+random", None, "a+random"]
    assert results.scores("data", "b+margin", "f1") == pytest.approx([0.82, 0.42])
    assert results.compare("data", "b+margin", "b+random", "f1") == "win"
    assert results.compare("data", "b+margin", "b+random", "f1", pairs="trials") == "tie"
