import numpy as np
import pytest

from annotate_server.errors import InvalidInput
from annotate_server.learning import cycle
from annotate_server.predicting.inputs.columns import Column
from annotate_server.predicting.inputs.featurizing import featurize
from annotate_server.predicting.portable import PortableModel


@pytest.fixture(scope="module")
def model():
    columns = [Column("size", "number"), Column("color", "category")]
    features = featurize([{"size": size, "color": "red"} for size in range(30)], columns)
    evidence = cycle.Evidence(features, np.arange(30) // 10, np.zeros(30, bool), np.zeros(30), features)
    predictor = cycle.learn(cycle.Setup(3, "logistic", "margin"), evidence).predictor
    return PortableModel(predictor.regrouped([[0], [1, 2]]), columns, ["small", "large"], None, {})


def test_any_number_of_items_in_any_iterable(model):
    assert model.predict([]) == []
    assert model.predict({"size": size} for size in [1, "29"] * 600) == ["small", "large"] * 600


def test_merged_classes_add_up(model):
    (probabilities,) = model.predict_proba([{"size": 20}])
    assert list(probabilities) == ["small", "large"]
    assert sum(probabilities.values()) == pytest.approx(1)


def test_nan_is_a_missing_value(model):
    assert model.predict_proba([{"size": np.nan, "color": np.nan}]) == model.predict_proba([{"size": None}])


@pytest.mark.parametrize(
    ("items", "cause"), [({"size": 1}, "a list"), (["big"], "size, color"), ([{"weight": 1}], "size, color")]
)
def test_what_is_no_list_of_items_is_refused(model, items, cause):
    with pytest.raises(InvalidInput, match=cause):
        model.predict(items)
