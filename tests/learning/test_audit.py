import numpy as np
import pytest

from annotate_server.learning import audit


def draw_in_turns(keys, turns):
    """Each turn is the size of the pool and the number of random picks made from it."""
    drawn_from = np.zeros(len(keys), int)
    for size, count in turns:
        free = np.where(drawn_from[:size] == 0, keys[:size], 2)
        drawn_from[np.argsort(free)[:count]] = size
    rows = np.flatnonzero(drawn_from)
    return rows, audit.Draw(keys[rows], drawn_from[rows])


def test_no_draw_means_no_sample():
    draw = audit.Draw(np.empty(0), np.empty(0, int))
    assert draw.covered == 0
    assert not draw.weights(np.array([0.0, 0.1]), np.arange(2)).any()


def test_an_imported_label_counts_once_the_draw_has_passed_it():
    draw = audit.Draw(np.array([0.01, 0.05]), np.array([100, 100]))
    assert draw.weights(np.array([0.03, 0.06, 0.03]), np.array([1, 2, 100])).tolist() == [20, 0, 0]


@pytest.mark.parametrize(("late_picks", "covered"), [(2, 5000), (40, 10_000)])
def test_late_items_are_covered_once_the_draw_catches_up(late_picks, covered):
    keys = audit.draw_orders(map(str, range(10_000)), 0)
    rows, draw = draw_in_turns(keys, [(5000, 100), (10_000, late_picks)])
    assert draw.covered == covered
    assert np.array_equal(draw.weights(keys[rows], rows) > 0, rows < covered)


def test_a_small_first_file_does_not_keep_a_large_one_out():
    _, draw = draw_in_turns(audit.draw_orders(map(str, range(50_000)), 0), [(100, 20), (50_000, 40)])
    assert draw.covered == 50_000


@pytest.mark.parametrize("turns", [[(2000, 100), (4000, 30)], [(200 * n, 5) for n in range(1, 21)]])
def test_weights_give_late_items_their_due(turns):
    rng, errors = np.random.default_rng(0), []
    for _ in range(200):
        keys = rng.random(4000)
        rows, draw = draw_in_turns(keys, turns)
        errors.append(np.average(rows, weights=draw.weights(keys[rows], rows)) / draw.covered - 0.5)
    assert abs(np.mean(errors)) < 0.025
