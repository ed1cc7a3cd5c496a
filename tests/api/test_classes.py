import pytest

from tests.running import texts

CLASSES = ("sport", "food", "money")
ITEMS, TRUTH = texts(45, CLASSES)


@pytest.fixture
def project(admin):
    project = admin.project(ITEMS, CLASSES)
    admin.label(project, list(TRUTH)[:30], TRUTH)
    return project


def ids(admin, project):
    return {each["name"]: each["id"] for each in admin.ok("GET", f"{project}/classes")["classes"]}


def predicted_classes(admin, project):
    admin.settle(project)
    return set(admin.ok("POST", f"{project}/predictions", items=ITEMS[:1])["predictions"][0]["probabilities"])


def test_a_rename_shows_everywhere_and_the_old_name_still_labels(admin, project):
    admin.ok(
        "PATCH", f"{project}/classes/{ids(admin, project)['food']}", name="Cooking", description="Recipes"
    )
    admin.label(project, ["t31"], TRUTH)
    state = admin.ok("GET", project)
    assert (state["classes"], state["class_descriptions"]) == (
        ["sport", "Cooking", "money"],
        {"Cooking": "Recipes"},
    )
    assert sum(row["label"] == "Cooking" for row in admin.export(project)) == 11
    admin.ok("POST", f"{project}/classes", name="food")
    assert predicted_classes(admin, project) == {"sport", "Cooking", "money", "food"}


def test_a_merge_and_a_retirement_erase_no_label(admin, project):
    known = ids(admin, project)
    admin.ok("PATCH", f"{project}/classes/{known['money']}", retired=True)
    assert predicted_classes(admin, project) == {"sport", "food"}
    assert admin.settle(project)["learning"]["labels_used"] == 20
    assert sum(row["label"] == "money" for row in admin.export(project)) == 10
    listed = admin.ok("POST", f"{project}/classes/{known['money']}/merge", into=known["food"])["classes"]
    assert [(each["labels"], each["merged_into"]) for each in listed] == [(10, None), (20, None), (0, "food")]
    assert admin.settle(project)["learning"]["labels_used"] == 30


def test_edits_that_would_break_the_project_are_refused(idle_server):
    admin = idle_server.admin
    project = admin.project()
    known = ids(admin, project)
    sport = f"{project}/classes/{known['sport']}"
    assert admin.patch(sport, json={"retired": True}).status_code == 422
    assert admin.patch(sport, json={"name": " Food"}).status_code == 409
    assert admin.patch(sport, json={"name": " "}).status_code == 422
    assert admin.post(f"{sport}/merge", json={"into": known["sport"]}).status_code == 422
    assert admin.post(f"{sport}/merge", json={"into": ids(admin, admin.project())["food"]}).status_code == 404
    assert ids(admin, project) == known


def test_the_positive_class_cant_be_retired_by_any_way(idle_server):
    admin = idle_server.admin
    project = admin.project(classes=[*CLASSES, "old"], positive_class="food")
    known = ids(admin, project)
    food = f"{project}/classes/{known['food']}"
    admin.ok("PATCH", f"{project}/classes/{known['old']}", retired=True)
    for reply in (
        admin.patch(food, json={"retired": True}),
        admin.post(f"{food}/merge", json={"into": known["old"]}),
    ):
        assert reply.status_code == 409 and "is the positive class" in reply.text
    assert admin.patch(project, json={"positive_class": "old"}).status_code == 422
    admin.ok("PATCH", project, positive_class=None)
    admin.ok("PATCH", food, retired=True)


def test_a_merged_classs_name_can_be_used_again(idle_server):
    admin = idle_server.admin
    project = admin.project(ITEMS[:6], CLASSES)
    admin.label(project, ["t1", "t2"], TRUTH)
    known = ids(admin, project)
    admin.ok("POST", f"{project}/classes/{known['money']}/merge", into=known["food"])
    listed = admin.ok("POST", f"{project}/classes", name="Money")["classes"]
    assert [(each["name"], each["merged_into"]) for each in listed[2:]] == [
        ("money (merged)", "food"),
        ("Money", None),
    ]
    admin.label(project, ["t5"], TRUTH)
    assert [row["label"] for row in admin.export(project) if row["label"]] == ["food", "food", "Money"]
