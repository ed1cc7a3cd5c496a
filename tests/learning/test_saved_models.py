"""Models and pickers in their files."""

import json
import shutil
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from annotate_server import predicting
from annotate_server.learning import cycle, registry
from annotate_server.learning.fitted import Picker
from annotate_server.learning.models.kernels import KernelRidge
from annotate_server.learning.models.logistic import Logistic
from annotate_server.learning.strategies.ranking import Ranking
from annotate_server.predicting.errors import UnreadableModel
from annotate_server.predicting.inputs.features import Features
from annotate_server.predicting.inputs.matrices import Vectorizer
from annotate_server.predicting.saved import SavedModel
from annotate_server.predicting.storage import reading, writing
from annotate_server.predicting.storage.kinds import FORMAT, HEADER, KINDS
from tests.stored import every_model
from tests.stored.every_model import ASKED, COLUMNS, POOL

BUILT_IN = [case for case in every_model.cases() if case["model"] in registry.BUILT_IN_MODELS]


class Halved(Logistic):
    """A plug-in that extends a built-in model."""

    def predict_proba(self, features):
        return super().predict_proba(features) / 2 + 0.5 / self.n_classes


class Refitting(Ranking):
    """A plug-in that keeps all it is given, and a class of ours."""

    def prepare(self, situation, model):
        self.situation, self.vectorizing = situation, Vectorizer

    def worth(self, features, probabilities):
        data = self.situation.data
        sizes = abs(self.vectorizing.of(data.pool).transform(features)).sum(axis=1)
        refitted = [self.situation.new_model().fit(data), deepcopy(self.model).fit(data)]
        return sum(model.predict_proba(features)[:, 0] for model in refitted) * np.ravel(sizes)


def learned(model="logistic", data="table", classes=3, **options):
    """What a cycle gives, and items that it has not seen."""
    case = {"model": model, "data": data, "classes": classes, **options}
    items, y, vectors = every_model.rows(case)
    features = every_model.features(
        case, items, vectors.tolist() if model == "auto" and data != "table" else []
    )
    return every_model.learned(case, features.take(slice(POOL)), y)[0], features.take(slice(POOL, None))


def written(value):
    value.write(file := BytesIO())
    return file.getvalue()


def file_of(predictor, data="table"):
    return written(SavedModel(predictor, COLUMNS[data], None, [4, 5, 7, 8]))


@cache
def small_file():
    return file_of(learned()[0].predictor)


def pickles(content):
    return [name for name in ZipFile(BytesIO(content)).namelist() if name.endswith(".pickle")]


def with_header(content, change):
    with ZipFile(BytesIO(content)) as old, ZipFile(file := BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == HEADER else old.read(name))
    return BytesIO(file.getvalue())


def assert_predicts_the_same(content, predictor, features):
    ours, theirs = (
        SavedModel.read(BytesIO(content)).predictor.predict(replace(features)),
        predictor.predict(features),
    )
    assert ours[0].tolist() == theirs[0].tolist()
    assert ours[1] == pytest.approx(theirs[1], abs=1e-6)
    assert b"annotate_server" not in content


@pytest.mark.parametrize("case", BUILT_IN, ids=lambda case: "-".join(map(str, case.values())))
def test_a_built_in_model_is_arrays_and_json(case):
    found, features = learned(**case)
    content = file_of(found.predictor, case["data"])
    assert_predicts_the_same(content, found.predictor, features)
    assert pickles(content) == pickles(written(found.picker)) == []
    with np.load(BytesIO(content), allow_pickle=False) as arrays:
        assert json.loads(arrays[HEADER])["format"] == FORMAT
        assert all(arrays[name].dtype.kind in "biuf" for name in arrays if name != HEADER)


@pytest.mark.parametrize("model", [*registry.BUILT_IN_MODELS, KernelRidge("rbf")])
@settings(max_examples=6)
@given(seed=st.integers(0, 999), classes=st.integers(2, 5), measure=st.sampled_from([None, "f1"]))
def test_any_model_predicts_the_same_after_reading(model, seed, classes, measure):
    rng = np.random.default_rng(seed)
    y = np.append([0, 1], rng.integers(classes, size=rng.integers(0, 40)))
    x = rng.normal(size=(700, rng.integers(1, 6)))
    x[: len(y)] += y[:, None]
    pool = Features.from_array(np.where(rng.random(x.shape) < 0.05, np.nan, x.round(rng.integers(1, 4))))
    evidence = cycle.Evidence(pool.take(slice(len(y))), y, y < 0, np.zeros(len(y)), pool)
    setup = cycle.Setup(classes, model, "random", measure=measure if len(y) > 20 else None)
    predictor = cycle.learn(setup, evidence, assess=False).predictor
    assert_predicts_the_same(file_of(predictor), predictor, pool)


numbers = st.floats() | st.floats(width=32).map(np.float32) | st.floats().map(np.float64)
numbers |= st.integers() | st.integers(0, 2**64 - 1).map(np.uint64) | st.booleans().map(np.bool_)
values = st.recursive(
    numbers | st.none() | st.booleans() | st.text() | st.slices(9),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.integers() | st.text(), inner)
    ),
    max_leaves=8,
)


@given(st.lists(values, min_size=3))
def test_plain_values_keep_their_types(value):
    writing.write(file := BytesIO(), {"value": value}, KINDS)
    assert pickles(file.getvalue()) == []
    assert repr(reading.read(BytesIO(file.getvalue()), KINDS).content["value"]) == repr(value)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("model", "data", "pickled"),
    [
        (Halved(), "mixed", True),
        (SVC(kernel="poly"), "table", True),
        (SVC(probability=True), "table", True),
        (SVC(), "text", True),
        (HistGradientBoostingClassifier(max_iter=3, categorical_features=[5]), "table", True),
        (RandomForestClassifier(5, class_weight="balanced"), "text", False),
        (LogisticRegression(fit_intercept=False), "text", False),
    ],
)
def test_a_plugin_is_pickled_unless_it_has_an_array_form(model, data, pickled):
    found, features = learned(model, data)
    content = file_of(found.predictor, data)
    assert_predicts_the_same(content, found.predictor, features)
    assert bool(pickles(content)) == pickled


@pytest.mark.parametrize(
    ("strategy", "model"),
    [
        *((name, "naive-bayes") for name in registry.BUILT_IN_STRATEGIES if name != "expected-change"),
        *[("expected-change", "logistic"), ("qbc", "logistic"), ("qbc", "svm"), ("auto", "auto")],
        *((Refitting, model) for model in ["auto", "logistic", "forest", LogisticRegression()]),
    ],
)
def test_a_picker_picks_the_same_after_reading(strategy, model):
    found, features = learned(model, "mixed", strategy=strategy)
    content, scores = written(found.picker), found.picker.score(features)
    picker, features = Picker.read(BytesIO(content)), replace(features)
    assert picker.score(features) == pytest.approx(scores, abs=1e-6)
    assert (
        picker.order(features, scores, ASKED).tolist() == found.picker.order(features, scores, ASKED).tolist()
    )
    assert b"annotate_server" not in content
    assert bool(pickles(content)) == (strategy is Refitting)


@pytest.mark.parametrize("name", ["auto", "logistic"])
def test_a_model_and_its_picker_share_one_pass_over_the_items(name):
    found, features = learned(name, "mixed")
    served = SavedModel.read(BytesIO(file_of(found.predictor))).predictor.model
    picking = Picker.read(BytesIO(written(found.picker))).strategy.model
    first, second = (
        each.space.views(features) if name == "auto" else each.vectorizer.transform(features)
        for each in (served, picking)
    )
    assert first is second


@given(st.data())
def test_damage_is_reported_or_harmless(data):
    content = bytearray(small_file())
    place = data.draw(st.integers(0, len(content) - 1))
    with pytest.raises(UnreadableModel, match="damaged"):
        SavedModel.read(BytesIO(content[:place]))
    content[place] ^= data.draw(st.integers(1, 255))
    try:
        again = written(SavedModel.read(BytesIO(content)))
    except UnreadableModel as error:
        assert "damaged" in str(error)
    else:  # the byte was in a date or the like
        ours, theirs = (ZipFile(BytesIO(each)) for each in (again, small_file()))
        assert [each.CRC for each in ours.filelist] == [each.CRC for each in theirs.filelist]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (f'"format": {FORMAT}', '"format": 999', "format 999, from a newer"),
        ('"scaler"', '"whitener"', "'whitener', from a newer"),
        ('"gappy"', '"gaps"', "damaged.*gappy"),
        ('"class_ids"', '"strategy"', "holds no model"),
    ],
)
def test_an_unknown_header_is_refused_with_the_cause(old, new, cause):
    with pytest.raises(UnreadableModel, match=cause):
        SavedModel.read(with_header(small_file(), lambda text: text.replace(old, new)))


def test_a_missing_file_and_a_missing_plugin_are_named(tmp_path, monkeypatch):
    with pytest.raises(UnreadableModel, match="missing"):
        SavedModel.read(tmp_path / "1.npz")
    content = file_of(learned(Halved())[0].predictor)
    monkeypatch.setitem(sys.modules, __name__, None)
    with pytest.raises(UnreadableModel, match=r"Halved, from a plug-in that is not installed"):
        SavedModel.read(BytesIO(content))


def test_what_another_release_made_stays_only_if_it_is_a_model_that_works(monkeypatch):
    found, _ = learned(Halved())
    monkeypatch.setattr(writing, "RELEASES", "scikit-learn==0.1")
    content = file_of(found.predictor)
    assert SavedModel.read(BytesIO(content)).class_ids == [4, 5, 7, 8]
    with pytest.raises(UnreadableModel, match="another release"):
        Picker.read(BytesIO(written(found.picker)))
    monkeypatch.setattr(Halved, "predict_proba", lambda self, features: self.renamed)
    with pytest.raises(UnreadableModel, match=r"no longer works.*renamed"):
        SavedModel.read(BytesIO(content))


STANDALONE = """
import importlib, json, pkgutil, sys
from pathlib import Path

sys.modules["annotate_server"] = None
import copied
from copied.portable import PortableModel
from copied.saved import SavedModel

for module in pkgutil.walk_packages(copied.__path__, "copied."):
    if not module.name.endswith("dinov2"):  # it needs an extra
        importlib.import_module(module.name)
saved = [SavedModel.read(path) for path in sorted(Path().glob("*.npz"))]
models = [PortableModel(each.predictor, each.columns, list("abcd"), None, {}) for each in saved]
print(json.dumps([model.predict(json.loads(sys.argv[1])) for model in models]))
"""


def test_a_copy_of_the_package_predicts_without_the_server(tmp_path):
    shutil.copytree(Path(predicting.__file__).parent, tmp_path / "copied")
    items, expected = every_model.rows({"classes": 3})[0][POOL:], []
    for number, options in enumerate(
        [{"model": "auto"}, {"model": "auto", "sets": True}, {"model": "forest"}]
    ):
        found, features = learned(**options)
        SavedModel(found.predictor, COLUMNS["table"], None, []).write(tmp_path / f"{number}.npz")
        expected.append(
            [each.label for each in found.predictor.named("abcd", *found.predictor.predict(features))]
        )
    command = [sys.executable, "-c", STANDALONE, json.dumps(items)]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path)) == expected
