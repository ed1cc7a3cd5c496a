"""The members' shortcuts, against the long way."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from annotate_server.learning.auto import tuning
from annotate_server.learning.auto.kernels import KernelRidge
from annotate_server.learning.auto.ridge import EXACT, LinearRidge
from annotate_server.predicting.auto.views import Views


def sample(seed, size, columns=4):
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 0.5, (size, columns)).astype(np.float32)
    y = np.digitize(x[:, 0] + rng.normal(0, 0.1, size), [-0.2, 0.2])
    return Views({"x": x}), np.eye(3)[y] - 1 / 3


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 30), st.sampled_from(["linear", "Gaussian", "Laplace"]))
def test_leave_one_out_equals_fitting_again(seed, size, kind):
    views, targets = sample(seed, size)
    member = (
        LinearRidge("", {"x": 0.5}, 0.3)
        if kind == "linear"
        else KernelRidge("", "x", 1, 0.1, kind == "Laplace")
    )
    shortcut = member.fit(views, targets).left_out[:1]
    assert np.allclose(shortcut, member.fit(views[1:], targets[1:]).scores(views[:1]), atol=1e-3)


def test_conjugate_gradients_reach_the_ridge_solution():
    views, targets = sample(0, EXACT + 200, columns=10)
    x = views.matrices["x"]
    x -= x.mean(axis=0)
    ours = LinearRidge("", {"x": 1}, 0.7).fit(views, targets).scores(views)
    assert np.allclose(ours, Ridge(0.7).fit(x, targets).predict(x), atol=5e-3)


def test_the_low_rank_kernel_agrees_with_the_exact_one():
    views, targets = sample(0, EXACT + 10)
    low_rank = KernelRidge("", "x", 1, 0.1).fit(views, targets).scores(views)
    exact = KernelRidge("", "x", 1, 0.1).fit(views[:EXACT], targets[:EXACT]).scores(views)
    assert np.abs(low_rank - exact).mean() < 0.02


def test_stacking_finds_the_mixture():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 2000, 2))
    weights = tuning.stacking_weights(scores, 0.7 * scores[0] + 0.3 * scores[1])
    assert weights == pytest.approx([0.7, 0.3, 0], abs=0.02)


@pytest.mark.parametrize("slope", [1, 8])
def test_calibration_finds_the_slope(slope):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.5, (4000, 3))
    y = (slope * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert tuning.calibrating_slope(scores, y) == pytest.approx(slope, rel=0.1)
