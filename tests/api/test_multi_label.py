"""Multi-label projects through a real server."""

import io
import random

import joblib
import pytest

from annotate_server.cli.first_project import FirstProject
from annotate_server.errors import Conflict
from annotate_server.files.reading import ReadOptions, open_table
from annotate_server.tasks.multi_label.cells import ClassLists
from tests.running import WORDS

CLASSES = list(WORDS)


def mixed_texts(size):
    """Texts on any number of topics, and the classes of each by id."""
    items, truth = [], {}
    for number in range(size):
        chance = random.Random(number)
        truth[f"t{number}"] = topics = [name for name in CLASSES if chance.random() < 0.35]
        words = [word for name in topics for word in chance.sample(WORDS[name].split(), 5)]
        items.append({"id": f"t{number}", "data": {"text": " ".join([*words, f"note {number}"])}})
    return items, truth


ITEMS, TRUTH = mixed_texts(300)


def labels_of(admin, project):
    return {row["id"]: row["label"] for row in admin.export(project)}


@pytest.fixture(scope="module")
def trained(server):
    admin, options = server.admin, {"model": "auto", "strategy": "auto", "suggestions": True}
    project = admin.project(ITEMS, CLASSES, multi_label=True, random_share=0.3, **options)
    for size in 40, 110:
        admin.label(project, admin.batch(project, size), TRUTH)
        assert admin.settle(project)["learning"]["error"] is None
    return project


def test_the_loop_learns_from_every_label_and_serves_none_twice(admin, trained):
    state, rows = admin.ok("GET", trained), admin.export(trained)
    assert (state["multi_label"], state["counts"]["labeled"], state["learning"]["labels_used"]) == (
        True,
        150,
        150,
    )
    assert {row["origin"] for row in rows if row["label"] == []} == {"person"}
    rest = {row["id"]: row for row in rows if row["label"] is None}
    assert {row["origin"] for row in rest.values()} == {"model"}
    assert sum(row["prediction"] == TRUTH[name] for name, row in rest.items()) > 0.9 * len(rest)
    batch = admin.ok("POST", f"{trained}/batches", size=300)["items"]
    assert {item["id"] for item in batch} == set(rest)
    suggested = {item["id"]: item["suggestion"]["label"] for item in batch if item["suggestion"]}
    assert suggested == {name: rest[name]["prediction"] for name in suggested}
    assert [] in suggested.values()


def test_the_server_and_the_downloaded_model_predict_the_same_sets(admin, trained):
    texts = ["match goal coach league soup bread recipe oven", "note 7000"]
    found = admin.ok("POST", f"{trained}/predictions", items=[{"data": {"text": text}} for text in texts])
    found, version = found["predictions"], admin.ok("GET", f"{trained}/models")["served"]
    model = joblib.load(io.BytesIO(admin.get(f"{trained}/models/{version}/file").content))
    assert [each["label"] for each in found] == model.predict(texts) == [["sport", "food"], []]
    assert found[0]["probabilities"] == pytest.approx(model.predict_proba(texts)[0])
    assert sum(found[0]["probabilities"].values()) > 1.5


def test_estimates_and_decisions(admin, trained):
    found = admin.ok("GET", f"{trained}/metrics")
    assert (found["audit_size"], found["confusion"], found["positive_class"]) == (45, [], None)
    assert found["not_covered"] == []
    assert "every class right" in found["summary"]
    for each in found["estimates"]["accuracy"], found["micro"]["f1"], found["macro"]["f1"]:
        assert 0.6 < each["low"] < each["value"] <= each["high"]
    for each in found["classes"]:
        assert (
            each["share"]["low"]
            < sum(each["name"] in true for true in TRUTH.values()) / 300
            < each["share"]["high"]
        )
    assert admin.ok("GET", f"{trained}/metrics/history")["points"][-1]["estimates"] == found["estimates"]
    assert admin.ok("GET", f"{trained}/decisions/stopping")["stability"]["agreement"] > 0.5
    assert admin.ok("GET", f"{trained}/decisions/automation?accuracy=0.7")["share"] == 1


@pytest.mark.parametrize("field", ["label", "prediction"])
def test_a_search_finds_one_class_several_or_none(admin, trained, field):
    sets = {row["id"]: row[field] for row in admin.export(trained) if row[field] is not None}
    for wanted, fits in (
        ("food", {"food"}.issubset),
        ("Money|food", {"food", "money"}.issubset),
        ("[]", [].__eq__),
    ):
        found = admin.get(f"{trained}/items", params={field: wanted, "limit": 1000}).json()["items"]
        assert (
            {item["id"]: item[field] for item in found}
            == {name: s for name, s in sets.items() if fits(s)}
            != {}
        )


def test_every_export_comes_back_the_same(admin, tmp_path):
    given = {"t0": ["sport", "money"], "t1": [], "t2": None, "t3": ["food"]}
    items = [item | {"label": given[item["id"]]} for item in ITEMS[:4]]
    first, copy = (admin.project(each, CLASSES, multi_label=True) for each in (items, ()))
    for format in "xlsx", "jsonl", "parquet", "label-studio", "csv":
        path = tmp_path / f"export.{format.replace('label-studio', 'json')}"
        path.write_bytes(admin.get(f"{first}/export?format={format}").raise_for_status().content)
        with open_table(path, ReadOptions(labels=ClassLists())) as table:
            found = {row.id: row.label and "|".join(sorted(row.label.split("|"))) for row in table.records()}
        assert found == {"t0": "money|sport", "t1": "[]", "t2": None, "t3": "food"}, format
    for project, stored in (copy, 3), (first, 0):
        admin.post(f"{project}/imports", files={"file": (path.name, path.read_bytes())}).raise_for_status()
        admin.settle(project)
        assert admin.ok("GET", f"{project}/imports")["imports"][0]["labels"] == stored
        assert labels_of(admin, project) == given


def test_no_class_is_a_label_and_no_skip(idle_server):
    admin = idle_server.admin
    project = admin.project(ITEMS[:2], CLASSES, multi_label=True)

    def send(**label):
        return admin.ok("POST", f"{project}/labels", labels=[{"item": "t0", **label}])["stored"]

    assert [send(action="skip"), send(label=[]), send(label=[])] == [1, 1, 0]
    assert admin.ok("GET", project)["counts"]["labeled"] == 1
    assert [(each["action"], each["label"]) for each in admin.ok("GET", f"{project}/labels")["labels"]] == [
        ("label", [])
    ]
    assert admin.user().batch(project) == ["t1"]
    assert [send(label=["FOOD", "sport", "food"]), send(label="sport|food"), send(action="undo")] == [1, 0, 1]
    events = admin.ok("GET", f"{project}/events")["events"]
    assert [each["label"] for each in events] == [None, [], ["sport", "food"], None]
    history = admin.ok("GET", f"{project}/history?item=t0")
    assert [each["label"] for each in (*history["history"], history)] == [
        None,
        [],
        ["sport", "food"],
        None,
        None,
    ]


def test_merged_and_retired_classes_leave_the_rest_of_a_label(admin):
    items = [item | {"label": TRUTH[item["id"]]} for item in ITEMS[:30]]
    project = admin.project(items, [*CLASSES, "spare"], multi_label=True)
    sport, food, money, _ = (each["id"] for each in admin.ok("GET", f"{project}/classes")["classes"])
    admin.ok("POST", f"{project}/classes/{food}/merge", into=sport)
    admin.ok("PATCH", f"{project}/classes/{money}", retired=True)
    assert admin.settle(project)["learning"]["labels_used"] == 30
    either = sum(bool({"sport", "food"} & {*item["label"]}) for item in items)
    counts = {each["name"]: each["labels"] for each in admin.ok("GET", f"{project}/metrics")["classes"]}
    assert counts == {"sport": either, "spare": 0}
    assert admin.ok("GET", f"{project}/classes")["classes"][0]["labels"] == either


def test_what_is_refused(idle_server):
    admin = idle_server.admin
    several, single = admin.project(ITEMS[:1], multi_label=True), admin.project(ITEMS[:1])
    for method, path, body, cause in [
        ("POST", f"{single}/labels", {"labels": [{"item": "t0", "label": []}]}, "not multi-label"),
        ("POST", f"{single}/items", {"items": [ITEMS[1] | {"label": ["food"]}]}, "not multi-label"),
        ("POST", f"{several}/labels", {"labels": [{"item": "t0", "label": ["food", "tea"]}]}, '"tea"'),
        ("POST", f"{several}/labels", {"labels": [{"item": "t0", "label": [["food"]]}]}, "string"),
        ("POST", f"{several}/labels", {"labels": [{"item": "t0", "label": ["food"] * 1001}]}, "1,000"),
        ("POST", f"{several}/classes", {"name": "a|b"}, "joins classes"),
        ("POST", "/projects", {"name": "x", "classes": ["a", "[]"], "multi_label": True}, "brackets"),
        ("PATCH", several, {"multi_label": False}, "multi_label"),
        ("PATCH", several, {"strategy": "qbc"}, "multi-label"),
    ]:
        reply = admin.request(method, path, json=body)
        assert (reply.status_code, cause in reply.json()["message"]) == (422, True), reply.text
    assert "multi_label" not in admin.ok("GET", single)
    assert "micro" not in admin.ok("GET", f"{single}/metrics")


def test_serve_makes_one_from_a_file(server, tmp_path):
    (path := tmp_path / "tags.csv").write_text(
        'id,text,label\n1,one,b|a\n2,two,[]\n3,three,\n4,four,"[""c"", ""A""]"\n'
    )
    project = f"/projects/{FirstProject(path, 'tags-as-sets', None, {}, task='multi_label').open(server.services).name}"
    assert [name.lower() for name in server.admin.settle(project)["classes"]] == ["a", "b", "c"]
    assert [row["label"] and len(row["label"]) for row in server.admin.export(project)] == [2, [], None, 2]
    single = server.admin.project().removeprefix("/projects/")
    with pytest.raises(Conflict, match="not multi-label"):
        FirstProject(path, single, None, {}, task="multi_label").open(server.services)
