"""Converts the model files of format 0001, which are pickles that name the classes of that release.

None of those classes is imported. Each gets an inert stand-in, which turns into an object of today's kind once the
pickle has given it its attributes.
"""

import pickle
import struct
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn
from uuid import uuid4
from zlib import crc32

from annotate_server.predicting.auto.members import GrownTrees
from annotate_server.predicting.errors import UnreadableModel
from annotate_server.predicting.models.matrix import Linear
from annotate_server.predicting.saved import SavedModel
from annotate_server.predicting.storage.kinds import KINDS
from annotate_server.predicting.storage.reading import bytes_of, missing_plugin, reported_as

State = dict[str, Any]

_HEAD = struct.Struct("<4sIII")  # mark, number of parts, checksum of the sizes and the pickle, of the arrays
_OLD_PACKAGE = "annotate_server.learning."
_ALWAYS_IMPORTED = ("builtins", "functools", "numpy", "scipy")


def converted(path: Path) -> SavedModel:
    """The file's model, without its strategy. Raises `UnreadableModel` with the cause."""
    content = bytes_of(path)
    # A built-in model converts without scikit-learn's classes, so an upgrade of scikit-learn can't stop it.
    with suppress(UnreadableModel):
        return _model(content, with_plugins=False)
    return _model(content, with_plugins=True)


def _model(content: bytes, with_plugins: bool) -> SavedModel:
    with reported_as("The model's file is damaged"):
        pickled, *arrays = _parts(content)
    with reported_as("The model's file can't be converted"):
        old, file = _Unpickler(pickled, arrays, with_plugins).load(), BytesIO()
        # Writing fails on any stand-in that the model needs, and turns the estimators into arrays.
        SavedModel(old.learned.predictor, old.columns, old.encoder, old.class_ids).write(file)
    model = SavedModel.read(BytesIO(file.getvalue()))
    model.check()
    return model


def _parts(content: bytes) -> list[bytearray]:
    """The pickle, and the buffers of its arrays. Each starts at a multiple of 64 bytes.

    This repeats `mapped_file.read` on purpose: that one serves files that can be rebuilt, so its layout may change.
    """
    mark, count, of_pickle, of_arrays = _HEAD.unpack_from(content)
    sizes, start = struct.unpack_from(f"<{count}Q", content, _HEAD.size), _HEAD.size + 8 * count
    ends = list(accumulate(sizes, lambda end, size: end + -end % 64 + size, initial=start))
    parts = [bytearray(content[end - size : end]) for end, size in zip(ends[1:], sizes, strict=True)]
    checksums = crc32(content[_HEAD.size : start] + parts[0]), crc32(b"".join(parts[1:]))
    if (mark, ends[-1], *checksums) != (b"ANS1", len(content), of_pickle, of_arrays):
        raise ValueError("it does not match its checksum")
    return parts


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: bytearray, arrays: list[bytearray], with_plugins: bool) -> None:
        super().__init__(BytesIO(pickled), buffers=arrays)
        self.with_plugins = with_plugins

    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if (module, name) == ("builtins", "getattr"):
            # A bound method is pickled as a call of this. Committees held methods that no kind has.
            return lambda owner, attribute: getattr(owner, attribute, None)
        if package in _ALWAYS_IMPORTED or (self.with_plugins and package != "annotate_server"):
            with suppress(ImportError, AttributeError):  # a missing plug-in may be only the strategy's
                return super().find_class(module, name)
        return type(name, (_StandIn,), {"__module__": module})


class _StandIn:
    """Has the name and the attributes of the class that it stands for, and none of its code."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        path = f"{type(self).__module__}.{type(self).__name__}".removeprefix(_OLD_PACKAGE)
        if isinstance(state, dict):
            vars(self).update(state | _tree(state) if path == "sklearn.tree._tree.Tree" else state)
        # An unfitted model lacks some fields, and stays a stand-in.
        with suppress(KeyError):
            kind, changes = _today(path, state)
            fields = {name: (state | changes)[name] for name in (KINDS[kind].fields or "").split()}
            self.__dict__, self.__class__ = fields, KINDS[kind].type

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        module, name = type(self).__module__, type(self).__name__
        if module.startswith("annotate_server."):
            raise UnreadableModel(f"The model's plug-in holds a {module}.{name}, which can't be converted.")
        raise missing_plugin(module, name)


def _tree(state: State) -> State:
    """The attributes that scikit-learn's `Tree` derives from its state."""
    names = {
        "children_left": "left_child",
        "children_right": "right_child",
        "feature": "feature",
        "threshold": "threshold",
    }
    return {name: state["nodes"][field] for name, field in names.items()} | {"value": state["values"]}


def _today(path: str, state: State) -> tuple[str, State]:
    """The kind that an old class has become, and the fields that its objects lack."""
    if path == "cycle.Predictor":
        return "multi-label" if type(state["model"]) is KINDS["class-set-model"].type else "single", {}
    return _KINDS[path], _CHANGES[path](state) if path in _CHANGES else {}


def _matrix_model(fitted: Any, **changes: Any) -> State:
    return {"fitted": fitted, "slope": 1.0, "takes_sparse": True, "copies_input": False} | changes


def _classifier(old: State) -> State:
    return _matrix_model(old["fitted"], takes_sparse=old["takes_sparse"], copies_input=True)


_CHANGES: dict[str, Callable[[State], State]] = {
    "auto.trees.ExtraTrees": lambda old: {"forest": GrownTrees(old["trees"])},
    "auto.views.Space": lambda old: {"identity": uuid4().hex},
    "coordinates.GraphCoordinates": lambda old: {"eigenvectors": old.get("eigenvectors")},
    "matrices.Vectorizer": lambda old: {"identity": uuid4().hex},
    "models.classifier.Classifier": _classifier,
    "models.kernels.KernelRidge": lambda old: _matrix_model(
        Linear(old["weights"], old["intercepts"], old["lift"]), slope=old["slope"]
    ),
    "models.kernels.SupportVectors": lambda old: _matrix_model(old["machine"], slope=2.0),
    "models.logistic.Logistic": lambda old: _matrix_model(Linear(old["weights"], old["intercepts"])),
    "models.trees.BoostedTrees": _classifier,
    "models.trees.Forest": _classifier,
}
_KINDS = {
    "auto.blend.Blend": "weighted-members",
    "auto.kernels.FocusedRidge": "focused-scorer",
    "auto.kernels.KernelRidge": "kernel-scorer",
    "auto.kernels.Landmarks": "landmarks",
    "auto.meanings.Meanings": "meanings",
    "auto.model.AutoModel": "blended-model",
    "auto.ridge.LinearRidge": "linear-scorer",
    "auto.tables.Table": "table",
    "auto.trees.BoostedTrees": "boosted-scorer",
    "auto.trees.ExtraTrees": "forest-scorer",
    "auto.views.Space": "space",
    "columns.Column": "column",
    "coordinates.Coordinates": "coordinates",
    "coordinates.GraphCoordinates": "graph-coordinates",
    "estimates.thresholds.Leaning": "leaning",
    "estimates.thresholds.Threshold": "threshold",
    "features.Features": "features",
    "matrices.OneHot": "one-hot",
    "matrices.Scaler": "scaler",
    "matrices.TermWeights": "term-weights",
    "matrices.Vectorizer": "vectorizer",
    "models.classifier.Classifier": "matrix-model",
    "models.distributions.Bernoulli": "bernoulli",
    "models.distributions.Categorical": "categorical",
    "models.distributions.Gaussian": "gaussian",
    "models.distributions.Multinomial": "multinomial",
    "models.distributions._Numbers": "number-columns",
    "models.kernels.KernelRidge": "matrix-model",
    "models.kernels.SupportVectors": "matrix-model",
    "models.logistic.Logistic": "matrix-model",
    "models.naive_bayes.NaiveBayes": "naive-bayes",
    "models.starters.ClusterAndLabel": "coordinate-model",
    "models.starters.SelfTraining": "coordinate-model",
    "models.starters.Spectral": "coordinate-model",
    "models.trees.BoostedTrees": "matrix-model",
    "models.trees.Forest": "matrix-model",
    "multi_label.blend.SharedBlend": "multi-label-blend",
    "multi_label.calibration.Calibration": "curves",
    "multi_label.model.MultiLabelModel": "class-set-model",
    "multi_label.model._PerClass": "per-class-models",
    "protocols.TrainingSet": "training-set",
}
