"""The model files that each format left. Those of 0001 are pickles, which are converted."""

import json
import re
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from annotate_server.predicting.errors import UnreadableModel
from annotate_server.predicting.saved import SavedModel
from annotate_server.store.migrations.pickled_models import converted
from tests.stored import every_model
from tests.stored.pinned import PLUGIN

FILES, EXPECTED = {}, {}
for path in Path(every_model.__file__).parent.glob("*/models.tar.xz"):
    with tarfile.open(path) as archive:
        for name, found in json.load(archive.extractfile("./expected.json")).items():
            FILES[f"{path.parent.name}/{name}"] = archive.extractfile(f"./{name}").read()
            EXPECTED[f"{path.parent.name}/{name}"] = found
FOREST, OWN = (f"0001/model={name}-data=table-classes=2.bin" for name in ("forest", "nearest-mean"))


@pytest.fixture
def convert(tmp_path):
    def run(content):
        (tmp_path / "1.bin").write_bytes(content)
        return converted(tmp_path / "1.bin")

    return run


@pytest.mark.parametrize("name", FILES)
def test_a_stored_model_predicts_the_same_and_names_no_class_of_ours(name, convert, monkeypatch):
    monkeypatch.syspath_prepend(PLUGIN)
    expected, file = EXPECTED[name], BytesIO()
    (convert(FILES[name]) if name.endswith(".bin") else SavedModel.read(BytesIO(FILES[name]))).write(file)
    model = SavedModel.read(BytesIO(file.getvalue()))
    case = re.search(r"model=(?P<model>.+)-data=(?P<data>[a-z]+)", name)
    assert model.columns == every_model.COLUMNS[case["data"]]
    features = every_model.features(case, expected["items"], expected["vectors"])
    predicted, probabilities = model.predictor.predict(features)
    assert predicted.tolist() == expected["predicted"]
    assert probabilities == pytest.approx(np.array(expected["probabilities"]), abs=1e-6)
    assert model.class_ids == list(range(1, probabilities.shape[1] + 1))
    assert b"annotate_server" not in file.getvalue()
    pickled = any(member.endswith(".pickle") for member in ZipFile(file).namelist())
    assert pickled == (case["model"] in ("gaussian", "nearest-mean"))


def test_a_built_in_model_converts_though_scikit_learn_cannot_load_its_pickle(convert, monkeypatch):
    monkeypatch.setattr(RandomForestClassifier, "__setstate__", lambda self, state: 1 / 0)
    assert convert(FILES[FOREST]).class_ids == [1, 2]


def test_a_missing_plugin_is_named(convert, monkeypatch):
    monkeypatch.setitem(sys.modules, "stored_plugin", None)
    with pytest.raises(UnreadableModel, match=r"stored_plugin\.NearestMean.*not installed"):
        convert(FILES[OWN])


def test_a_plugin_that_no_longer_works_is_reported(convert, monkeypatch):
    monkeypatch.syspath_prepend(PLUGIN)
    monkeypatch.setattr("stored_plugin.NearestMean.predict_proba", lambda self, features: self.renamed)
    with pytest.raises(UnreadableModel, match=r"no longer works.*renamed"):
        convert(FILES[OWN])


@pytest.mark.parametrize("place", [0, 5, 20, 5_000, -3])
def test_damage_is_reported(convert, place):
    changed = bytearray(FILES[FOREST])
    changed[place] ^= 1
    for content in changed, FILES[FOREST][:place]:
        with pytest.raises(UnreadableModel, match="damaged"):
            convert(content)
