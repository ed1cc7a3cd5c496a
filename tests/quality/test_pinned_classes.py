"""A pinned version speaks of today's classes, and says the same in every place."""

import io

import joblib
import pytest

from tests.running import WORDS, texts

CLASSES = ("sport", "food", "money", "meals")


@pytest.mark.parametrize("task", ["single", "multi_label"])
def test_export_search_api_and_download_agree_after_a_merge_and_a_retirement(admin, task):
    items, truth = texts(90, tuple(WORDS))
    truth |= {name: "meals" for name in list(truth)[::2] if truth[name] == "food"}
    path = admin.project(items, CLASSES, task=task)
    admin.label(path, list(truth)[:60], truth)
    version = admin.settle(path)["learning"]["model_version"]
    admin.ok("PUT", f"{path}/models/pinned", version=version)
    asked = [{"data": each["data"]} for each in items]
    before = admin.ok("POST", f"{path}/predictions", items=asked)["predictions"]
    ids = {each["name"]: each["id"] for each in admin.ok("GET", f"{path}/classes")["classes"]}
    admin.ok("POST", f"{path}/classes/{ids['meals']}/merge", into=ids["food"])
    admin.ok("PATCH", f"{path}/classes/{ids['sport']}", retired=True)

    exported, served = admin.export(path), admin.ok("POST", f"{path}/predictions", items=asked)["predictions"]
    model = joblib.load(io.BytesIO(admin.get(f"{path}/models/{version}/file").content))
    rows, labels = [each["data"] for each in items], [each["label"] for each in served]
    admin.settle(path)
    assert model.classes == ["food", "money"] and "sport" not in str(labels)
    assert labels == model.predict(rows) == [each["prediction"] for each in exported]
    assert labels == [each["prediction"] for each in admin.ok("GET", f"{path}/items?limit=90")["items"]]
    for old, new, row, downloaded in zip(before, served, exported, model.predict_proba(rows), strict=True):
        then, now = old["probabilities"], new["probabilities"]
        assert downloaded == pytest.approx(now, abs=1e-5)
        if task == "single":
            assert now["food"] == pytest.approx(
                (then["food"] + then["meals"]) / (1 - then["sport"]), abs=1e-3
            )
            assert row["confidence"] == pytest.approx(now[new["label"]], abs=1e-4)
        else:
            assert now["food"] == pytest.approx(max(then["food"], then["meals"]))

    retired = admin.ok("GET", f"{path}/items?label=sport&limit=90")["items"]
    assert [each["id"] for each in retired] == [name for name in list(truth)[:60] if truth[name] == "sport"]
