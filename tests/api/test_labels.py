import pytest

from tests.running import texts


@pytest.fixture
def admin(idle_server):
    return idle_server.admin


@pytest.fixture
def project(admin):
    return admin.project(texts(12)[0])


def send(client, project, **fields):
    return client.ok("POST", f"{project}/labels", labels=[{"item": "t0", **fields}])["stored"]


def history(admin, project, item="t0"):
    return admin.ok("GET", f"{project}/history?item={item}")


def test_a_correction_and_an_undo_are_new_rows(admin, project):
    send(admin, project, label="sport", seconds=2.5)
    send(admin, project, label=" FOOD ")
    assert history(admin, project)["label"] == "food"
    send(admin, project, action="undo")
    send(admin, project, action="flag", comment="<b>unclear</b>")
    found = history(admin, project)
    assert found["label"] is None
    assert [
        (each["action"], each["label"], each["seconds"], each["comment"]) for each in found["history"]
    ] == [
        ("label", "sport", 2.5, None),
        ("label", "food", None, None),
        ("undo", None, None, None),
        ("flag", None, None, "<b>unclear</b>"),
    ]
    assert admin.ok("GET", project)["counts"]["labeled"] == 0


def test_a_repeat_stores_nothing(admin, project):
    assert [send(admin, project, label="sport") for _ in range(2)] == [1, 0]
    assert len(history(admin, project)["history"]) == 1


def test_a_repeat_with_a_comment_stores_nothing_and_cant_win_a_tie(admin, project):
    sent = [{"item": "t0", "label": "sport", "comment": "hm"}, {"item": "t0", "action": "flag"}]
    assert admin.ok("POST", f"{project}/labels", labels=sent)["stored"] == 2
    send(admin.user(), project, label="food")
    assert admin.ok("POST", f"{project}/labels", labels=sent)["stored"] == 0
    assert history(admin, project)["label"] == "food"
    assert [send(admin, project, action="flag", comment="new") for _ in range(2)] == [1, 0]
    assert send(admin, project, label="sport", comment="new") == 1


def test_a_late_skip_cant_erase_a_label(admin, project):
    send(admin, project, label="sport")
    assert [send(admin, project, action="skip", key=key) for key in (None, "late")] == [0, 0]
    assert history(admin, project)["label"] == "sport"
    assert [send(admin, project, action=action) for action in ("undo", "skip")] == [1, 1]


def test_a_late_repeat_with_a_key_cant_undo_a_correction(admin, project):
    send(admin, project, label="sport", key="first")
    send(admin, project, label="food", key="second")
    assert send(admin, project, label="sport", key="first") == 0
    assert history(admin, project)["label"] == "food"


def test_a_key_cant_swallow_another_label(admin, project):
    send(admin, project, label="sport", key="k")
    for other in ({"item": "t1", "label": "sport"}, {"item": "t0", "label": "food"}):
        assert admin.post(f"{project}/labels", json={"labels": [{**other, "key": "k"}]}).status_code == 409
    assert send(admin.user(), project, label="food", key="k") == 1


def test_an_item_counts_once_and_the_majority_gives_its_label(admin, project):
    first, second, third = (admin.user() for _ in range(3))
    send(first, project, label="sport")
    send(second, project, label="sport")
    send(third, project, label="food")
    assert (history(admin, project)["label"], admin.ok("GET", project)["counts"]["labeled"]) == ("sport", 1)
    send(first, project, action="undo")
    assert (history(admin, project)["label"], admin.ok("GET", project)["counts"]["labeled"]) == ("food", 1)


@pytest.mark.parametrize("first", [{"label": "food"}, {"action": "skip"}])
def test_an_undo_gives_the_item_back_with_the_reason_for_its_pick(admin, project, first):
    item = admin.batch(project, 5)[2]
    for fields in (first, {"action": "undo"}):
        admin.ok("POST", f"{project}/labels", labels=[{"item": item, **fields}])
    assert item not in admin.user().batch(project, 12)
    assert admin.batch(project, 5)[0] == item
    admin.label(project, [item], {item: "sport"})
    picks = [each["pick"] for each in history(admin, project, item)["history"]]
    assert picks in (["random"] * 3, ["unranked"] * 3)


def test_sending_a_labeled_item_again_keeps_a_correction(admin):
    items = [{"id": "t0", "data": {"text": "goal"}, "label": "sport"}]
    project = admin.project(items)
    send(admin, project, label="food")
    assert admin.ok("POST", f"{project}/items", items=items) == {"added": 0, "existing": 1}
    found = history(admin, project)
    assert (found["label"], [each["source"] for each in found["history"]]) == ("food", ["import", "api"])


def test_annotators_see_only_their_own_recent_labels(admin, project):
    annotator = admin.user()
    admin.label(project, ["t5"], {"t5": "food"})
    sent = [{"item": "t1", "label": "food", "seconds": 2}, {"item": "t2", "action": "skip", "seconds": 4}]
    annotator.ok("POST", f"{project}/labels", labels=sent)
    recent = annotator.ok("GET", f"{project}/labels")["labels"]
    assert [(each["item"], each["action"], each["label"]) for each in recent] == [
        ("t2", "skip", None),
        ("t1", "label", "food"),
    ]
    activity = admin.ok("GET", f"{project}/activity")
    assert sum(bucket["labels"] for bucket in activity["timeline"]) == 2
    by_name = {
        each["name"]: (each["labels"], each["skips"], each["mean_seconds"]) for each in activity["annotators"]
    }
    assert by_name == {"admin": (1, 0, None), annotator.name: (1, 1, 3)}


def test_an_old_export_cant_undo_a_correction(server):
    admin = server.admin
    project = admin.project(texts(3)[0])
    send(admin, project, label="sport")
    old = admin.get(f"{project}/export?format=csv").content
    send(admin, project, label="food")
    admin.post(f"{project}/imports", files={"file": ("old.csv", old)}).raise_for_status()
    admin.settle(project)
    assert history(admin, project)["label"] == "food"
