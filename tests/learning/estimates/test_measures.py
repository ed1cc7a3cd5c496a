import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binom, binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from annotate_server.learning.estimates import baseline, cutoffs, intervals, looks
from annotate_server.learning.estimates.measures import MEASURES, Sample, estimate, headline, of_classes


def drawn(rng, size, shares, skill=2.0, weights=None):
    y = rng.choice(len(shares), size, p=shares)
    scores = rng.normal(size=(size, len(shares))) + skill * np.eye(len(shares))[y]
    probabilities = softmax(skill * scores + np.log(shares), axis=1).round(3)
    return Sample(
        y, probabilities.argmax(axis=1), probabilities, np.ones(size) if weights is None else weights
    )


def every(count):
    return np.ones(count, bool)


def test_values_are_those_of_scikit_learn_with_the_same_weights():
    rng = np.random.default_rng(0)
    weights = rng.choice([1.0, 4.0], 300)
    sample = drawn(rng, 300, [0.5, 0.3, 0.2], weights=weights)
    found = estimate(sample, every(3))
    *scores, support = precision_recall_fscore_support(sample.y, sample.predicted, sample_weight=weights)
    auc = [roc_auc_score(sample.y == c, sample.probabilities[:, c], sample_weight=weights) for c in range(3)]
    for name, expected in zip(("precision", "recall", "f1", "auc"), [*scores, auc], strict=True):
        assert [each[name]["value"] for each in found["classes"]] == pytest.approx(expected, abs=1e-4)
        # Macro F1 is corrected for its bias, which is slight with so many labels a class.
        assert found["macro"][name]["value"] == pytest.approx(
            np.mean(expected), abs=2e-3 if name == "f1" else 1e-4
        )
    assert [each["share"]["value"] for each in found["classes"]] == pytest.approx(
        support / sum(weights), abs=1e-4
    )
    cells = confusion_matrix(sample.y, sample.predicted, sample_weight=weights, normalize="all")
    assert found["accuracy"]["value"] == pytest.approx(cells.trace(), abs=1e-4)
    assert sum(cell["count"] for cell in found["confusion"]) == 300
    for cell in found["confusion"]:
        assert cell["share"]["value"] == pytest.approx(cells[cell["actual"], cell["predicted"]], abs=1e-4)


@pytest.mark.parametrize(("hits", "size"), [(1, 5), (7, 20), (98, 100)])
def test_bounds_leave_the_tails_that_define_them(hits, size):
    low, high = intervals.mid_p(np.array(hits / size), np.array(float(size)))
    assert binom.sf(hits, size, low) + binom.pmf(hits, size, low) / 2 == pytest.approx(0.025, abs=1e-4)
    assert binom.cdf(hits, size, high) - binom.pmf(hits, size, high) / 2 == pytest.approx(0.025, abs=1e-4)
    exact = binomtest(hits, size, alternative="greater").proportion_ci(0.99).low
    assert intervals.exact_low(np.array(hits / size), np.array(size), 0.01) == pytest.approx(exact)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [0.4, 0.3, 0.27, 0.03]])
def test_intervals_hold_the_truth_without_being_vast(shares):
    rng, positive = np.random.default_rng(1), 1 if len(shares) == 2 else None
    truth = headline(estimate(drawn(rng, 50_000, shares), every(len(shares))), positive)
    runs = [headline(estimate(drawn(rng, 100, shares), every(len(shares))), positive) for _ in range(150)]
    for name in MEASURES:
        given = [run[name] for run in runs if run[name]]
        assert np.mean([each["low"] <= truth[name]["value"] <= each["high"] for each in given]) > 0.9
        assert np.mean([each["high"] - each["low"] for each in given]) < (0.2 if name == "accuracy" else 0.6)


def test_macro_f1_is_about_right_with_few_labels_a_class_and_zero_for_a_useless_model():
    rng, shares = np.random.default_rng(0), np.full(60, 1 / 60)
    truth, *found = (
        estimate(drawn(rng, size, shares, 2.5), every(60))["macro"]["f1"]["value"]
        for size in [10_000] + [120] * 40
    )
    assert np.mean(found) == pytest.approx(truth, abs=0.03)
    y = np.arange(60)
    assert estimate(Sample(y, np.roll(y, 1), np.eye(60), np.ones(60)), every(60))["macro"]["f1"]["value"] == 0


def test_the_auc_compares_only_the_scores_of_one_model():
    """Both models rank perfectly, but the one that went without the class's items scores everything lower."""
    actual = np.isin(np.arange(40), [0, 2, 4, 6, 8])[:, None]
    scores = 0.1 * actual + 0.2 * (np.arange(40) % 2)[:, None]
    found = of_classes(actual, actual, scores, np.ones(40), every(1), folds=2)
    assert found["classes"][0]["auc"]["value"] == 1


@pytest.mark.parametrize(
    ("shares", "widest"), [([0.76, 0.24], 0.22), ([0.25] * 4, 0.28), ([1 / 77] * 77, 0.15)]
)
def test_the_baseline_holds_the_share_of_the_commonest_class_however_many_vie_for_it(shares, widest):
    rng, held, widths = np.random.default_rng(0), [], []
    for _ in range(150):
        actual = np.eye(len(shares), dtype=bool)[rng.choice(len(shares), 60, p=shares)]
        found = baseline.compared(actual, actual[:, 0], np.ones(60))
        held.append(found["accuracy"]["low"] <= shares[0] <= found["accuracy"]["high"])
        widths.append(found["accuracy"]["high"] - found["accuracy"]["low"])
        assert not found["beaten"]
    assert np.mean(held) > 0.9 and np.mean(widths) < widest


def test_three_positives_give_no_recall():
    y = (np.arange(100) < 3).astype(int)
    found = headline(estimate(Sample(y, y, np.eye(2)[y], np.ones(100)), every(2)), 1)
    assert [name for name in MEASURES if found[name]] == ["accuracy"]


def test_a_perfect_small_sample_is_no_certainty():
    y = np.arange(20) % 2
    for found in headline(estimate(Sample(y, y, np.eye(2)[y], np.ones(20)), every(2)), 1).values():
        assert found["low"] < 0.93
        assert found["high"] == 1


def test_a_class_that_the_sample_missed_may_be_anything():
    y = np.arange(400) % 4
    sample = Sample(y, y, np.eye(6)[y], np.ones(400))
    assert estimate(sample, np.arange(6) < 4)["macro"]["recall"]["low"] > 0.95
    assert estimate(sample, np.arange(6) < 5)["macro"]["recall"]["low"] < 0.8
    assert estimate(sample, every(6))["macro"]["recall"] is None


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(10, 80), st.integers(2, 9), st.floats(0, 6), st.floats(0, 3))
def test_every_interval_is_ordered(seed, size, count, skill, unevenness):
    rng = np.random.default_rng(seed)
    shares = softmax(rng.normal(size=count) * unevenness)
    found = estimate(
        drawn(rng, size, shares, skill, np.exp(rng.normal(size=size) * unevenness)), every(count)
    )
    groups = [{"accuracy": found["accuracy"]}, found["macro"], *found["classes"]]
    for each in filter(None, (each for group in groups for each in group.values())):
        assert 0 <= each["floor"] <= each["low"] <= each["value"] <= each["high"] <= 1


def test_the_cutoff_chosen_by_its_bound_keeps_its_promise():
    rng = np.random.default_rng(2)
    pool = drawn(rng, 20_000, [0.5, 0.5], 1.6)
    chosen = [
        cutoffs.widest(cutoffs.steps(drawn(rng, 300, [0.5, 0.5], 1.6), pool.confidence), 0.9)
        for _ in range(100)
    ]
    given = [step for step in chosen if step]
    kept = [np.mean((pool.y == pool.predicted)[pool.confidence >= step["cutoff"]]) >= 0.9 for step in given]
    assert len(given) > 80
    assert np.mean(kept) >= 0.95
    assert np.mean([step["share"] for step in given]) > 0.5


def test_a_target_that_is_never_met_is_rarely_called_reached_however_often_one_asks():
    sizes = np.arange(looks.FIRST, 1000)
    due = np.isin(sizes, [looks.size(look) for look in range(30)])
    tails = np.array([looks.tail(size) for size in sizes[due]])
    right = np.random.default_rng(3).random((300, 1000)) < 0.9
    seen = right.cumsum(axis=1)[:, sizes - 1] / sizes
    assert (intervals.exact_low(seen[:, due], sizes[due], tails) > 0.9).any(axis=1).mean() <= 0.05
    assert (intervals.exact_low(seen[:, ::5], sizes[::5], 0.05) > 0.9).any(axis=1).mean() > 0.15
    assert sum(looks.tail(looks.size(look)) for look in range(80)) < looks.RISK
