"""Projects of every kind of data and of label, each with a pinned model version that is not its latest."""

import os
import random
from pathlib import Path

from tests.images import drawing
from tests.running import WORDS, texts

PLUGIN = Path(__file__).parent / "plugin"
SETTINGS = {
    "encoder": "default",
    "image_encoder": "none",
    "environment": {"PYTHONPATH": os.pathsep.join(filter(None, [str(PLUGIN), os.environ.get("PYTHONPATH")]))},
}
"""For a server that makes or opens these projects."""

CLASSES = tuple(WORDS)
LABELED, ASKED = 36, 8


def text():
    items, truth = texts(LABELED + 2 * ASKED, CLASSES)
    # Only the encoder knows these words.
    items[-3:] = [{"data": {"text": each}} for each in ("Football!", "Pizza, salad.", "Taxes; dollars.")]
    return items, truth, CLASSES


def table():
    chance, items, truth = random.Random(0), [], {}
    for number in range(LABELED + 2 * ASKED):
        kind = number % 3
        data = {
            "size": None if number % 11 == 0 else round(chance.gauss(kind, 0.6), 2),
            "weight": round(chance.gauss(kind % 2, 0.6), 2),
            "new": chance.randrange(2),
            "shop": chance.choice(["north", "south", CLASSES[kind]]),
        }
        items.append({"id": f"r{number}", "data": data})
        truth[f"r{number}"] = CLASSES[kind]
    return items, truth, CLASSES


def images():
    photos = (drawing.saved(drawing.stripes(n).crop((0, 0, 12, 8))) for n in range(LABELED + 2 * ASKED))
    items = [{"id": f"i{at}", "data": {"photo": drawing.url(photo)}} for at, photo in enumerate(photos)]
    return items, {each["id"]: drawing.CLASSES[at % 2] for at, each in enumerate(items)}, drawing.CLASSES


def tags():
    items, truth, classes = table()
    sets = {each["id"]: [truth[each["id"]], *["money"] * each["data"]["new"]] for each in items}
    return items, sets | {"r1": [], "r5": [], "r9": []}, classes


AUTO = {"model": "auto", "strategy": "auto"}
PROJECTS = {
    "text": (text, AUTO),
    "table": (table, AUTO | {"measure": "recall", "positive_class": "food"}),
    "images": (images, AUTO),
    "tags": (tags, AUTO | {"multi_label": True}),
    "plug-in": (table, {"model": "nearest-mean", "strategy": "gini"}),
}


def fill(admin):
    """Returns the questions for each project, and what its pinned version answers."""
    expected = {}
    for name, (make, options) in PROJECTS.items():
        items, truth, classes = make()
        path = admin.project(items[:-ASKED], classes, name=name, random_share=0.4, **options)
        admin.settle(path)
        admin.label(path, admin.batch(path, LABELED), truth)
        admin.ok("PUT", f"{path}/models/pinned", version=admin.settle(path)["learning"]["model_version"])
        admin.label(path, admin.batch(path, 4), truth)
        admin.settle(path)
        asked = [{"data": each["data"]} for each in items[-ASKED:]]
        expected[name] = {"asked": asked, "answers": answers(admin, path, asked)}
    return expected


def answers(admin, path, asked):
    versions, metrics = admin.ok("GET", f"{path}/models"), admin.ok("GET", f"{path}/metrics")
    return {
        "pinned": versions["pinned"],
        "available": [each["version"] for each in versions["versions"] if each["available"]],
        "estimates": metrics["estimates"],
        "predictions": admin.ok("POST", f"{path}/predictions", items=asked)["predictions"],
        "export": [row["prediction"] for row in admin.export(path)],
    }
