import numpy as np
import pytest

from annotate_server.predicting.tasks.multi_label import MultiLabelPredictor
from annotate_server.predicting.tasks.single import SinglePredictor

PROBABILITIES = np.array([[0.5, 0.2, 0.3], [0.1, 0.3, 0.6]])


def test_the_confidence_is_that_of_the_chosen_class_even_if_another_is_likelier():
    assert SinglePredictor(None, {}).confidences(np.array([1, 2]), PROBABILITIES).tolist() == [0.2, 0.6]


def test_the_confidence_in_a_set_is_that_every_class_is_right():
    found = MultiLabelPredictor(None, {}).confidences(PROBABILITIES > 0.55, PROBABILITIES)
    assert found == pytest.approx([0.5 * 0.8 * 0.7, 0.9 * 0.7 * 0.6])
