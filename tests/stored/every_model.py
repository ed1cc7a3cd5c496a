"""A model file of every built-in model, on each kind of data, with what it predicts."""

import json
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from annotate_server.learning import cycle, registry
from annotate_server.learning.multi_label.cycle import learn as learn_sets
from annotate_server.predicting.inputs.columns import Column
from annotate_server.predicting.inputs.featurizing import featurize
from annotate_server.predicting.saved import SavedModel
from tests.running import WORDS
from tests.stored.pinned import PLUGIN

TABLE = [
    Column("size", "number"),
    Column("weight", "number"),
    Column("new", "number"),
    Column("shop", "category"),
]
COLUMNS = {"table": TABLE, "text": [Column("text", "text")], "mixed": [*TABLE, Column("text", "text")]}
LABELED, POOL, ASKED = 48, 80, 12
# With these, a few labels make the models that otherwise take thousands.
MANY_LABELS = {
    "auto.blend.EXACT": 30,
    "auto.kernels.EXACT": 30,
    "auto.ridge.EXACT": 30,
    "auto.blend.TRIAL_LABELS": (30, 30),
    "auto.blend.TRIAL_WINNERS": 99,
    "auto.members.BOOSTED_PAST": 30,
    "models.kernels.LANDMARKS": 30,
}
# Every member of a blend is kept, however little it weighs.
EVERY_MEMBER = {
    "auto.blend.LEAST_WEIGHT": 0,
    "multi_label.blend.LEAST_WEIGHT": 0,
    "multi_label.blend.MOST_MEMBERS": 99,
}


def cases():
    for model in registry.model_names():
        for data, classes in ("table", 2), ("table", 3), ("text", 3):
            yield {"model": model, "data": data, "classes": classes}
    yield {"model": "auto", "data": "mixed", "classes": 2, "measure": "f1"}
    yield {"model": "logistic", "data": "mixed", "classes": 3, "measure": "f1", "strategy": "qbc"}
    yield {"model": "naive-bayes", "data": "mixed", "classes": 3, "strategy": "expected-error"}
    yield {"model": "spectral", "data": "table", "classes": 1}
    for model, data, classes in ("auto", "table", 2), ("auto", "mixed", 3), ("kernel-ridge", "text", 2):
        yield {"model": model, "data": data, "classes": classes, "many_labels": True}
    for model in "auto", "logistic", "gaussian":
        yield {"model": model, "data": "mixed" if model == "auto" else "table", "classes": 3, "sets": True}


def rows(case):
    """Items, the class of each, and vectors such as an encoder might give."""
    random, y = np.random.default_rng(0), np.arange(POOL + ASKED) % max(case["classes"], 2)
    words = [each.split() for each in WORDS.values()]
    items = [
        {
            "size": None if number % 11 == 0 else round(random.normal(kind, 0.7), 3),
            "weight": round(random.normal(kind % 2, 0.7), 3),
            "new": int(random.integers(2)),
            "shop": str(random.choice(["north", "south", f"shop {kind}"])),
            "text": " ".join([*random.choice(words[kind], 2), random.choice(words[number % 3 - 1])]),
        }
        for number, kind in enumerate(y.tolist())
    ]
    return items, y, random.normal(np.eye(6)[y], 0.5).round(3)


def features(case, items, vectors):
    found = featurize(items, COLUMNS[case["data"]])
    return found.with_vectors(np.array(vectors, np.float32)) if vectors else found


def learned(case, pool, y):
    labeled = np.arange(LABELED) * 2 % POOL if case["classes"] == 1 else np.arange(LABELED)
    y, classes = y[labeled], max(case["classes"], 2) + (case["classes"] == 3)  # one of four is never seen
    if case.get("sets"):
        y = (y[:, None] == np.arange(classes)) | ((labeled % 4 == 0)[:, None] & (np.arange(classes) == 1))
    setup = cycle.Setup(
        classes,
        case["model"],
        case.get("strategy", "margin"),
        measure=case.get("measure"),
    )
    evidence = cycle.Evidence(pool.take(labeled), y, labeled % 5 == 0, np.zeros(LABELED), pool)
    with ExitStack() as stack:
        for name, value in (EVERY_MEMBER | (MANY_LABELS if case.get("many_labels") else {})).items():
            stack.enter_context(patch(f"annotate_server.learning.{name}", value))
        return (learn_sets if case.get("sets") else cycle.learn)(setup, evidence), classes


def store(target):
    sys.path.append(str(PLUGIN))
    with tempfile.TemporaryDirectory() as scratch:
        expected = {}
        for case in cases():
            if case["model"] == "nearest-mean" and (case["data"], case["classes"]) != ("table", 2):
                continue
            items, y, vectors = rows(case)
            vectors = vectors.tolist() if case["model"] == "auto" and case["data"] != "table" else []
            found, classes = learned(case, features(case, items[:POOL], vectors[:POOL]), y)
            name = "-".join(f"{key}={value}" for key, value in case.items())
            model = SavedModel(found.predictor, COLUMNS[case["data"]], None, list(range(1, classes + 1)))
            model.write(Path(scratch, f"{name}.npz"))
            predicted, probabilities = found.predictor.predict(features(case, items[POOL:], vectors[POOL:]))
            expected[f"{name}.npz"] = {
                "items": items[POOL:],
                "vectors": vectors[POOL:],
                "predicted": predicted.tolist(),
                "probabilities": probabilities.tolist(),
            }
        Path(scratch, "expected.json").write_text(json.dumps(expected))
        shutil.make_archive(str(target).removesuffix(".tar.xz"), "xztar", scratch, owner="root", group="root")
