import random

import numpy as np
import pytest

from annotate_server.learning.drift import differences
from annotate_server.predicting.inputs.columns import Column
from annotate_server.predicting.inputs.featurizing import featurize

COLUMNS = [Column("size", "number"), Column("color", "category"), Column("text", "text")]
RECENT = np.arange(400) >= 280
WORDS = [f"word{number}" for number in range(60)]


def found(seed, change=lambda chance: {}, predicted=None):
    chance = random.Random(seed)
    rows = [
        {"size": chance.gauss(0, 1), "color": chance.choice("rgb"), "text": " ".join(chance.sample(WORDS, 6))}
        | (change(chance) if late else {})
        for late in RECENT
    ]
    return [
        each.column or each.where
        for each in differences(featurize(rows, COLUMNS), RECENT, COLUMNS, predicted)
    ]


def test_a_steady_stream_raises_no_alarm():
    assert [found(seed) for seed in range(15)] == [[]] * 15


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda chance: {"size": chance.gauss(1, 1)}, "size"),
        (lambda chance: {"size": chance.gauss(0, 6)}, "size"),
        (lambda chance: {"size": None}, "size"),
        (lambda chance: {"color": chance.choice("rgbyy")}, "color"),
        (lambda chance: {"color": str(chance.random())}, "color"),
        (lambda chance: {"text": " ".join(chance.sample(WORDS[:30], 6))}, "content"),
    ],
)
def test_a_change_is_found_where_it_is(change, place):
    assert found(0, change) == [place]


def test_a_shift_of_the_predicted_classes_is_found():
    predicted = (np.random.default_rng(0).random(400) < np.where(RECENT, 0.8, 0.5)).astype(int)
    assert found(0, predicted=predicted) == ["predictions"]
