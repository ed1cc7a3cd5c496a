from concurrent.futures import ThreadPoolExecutor

from tests.running import texts


def test_a_withdrawn_item_is_gone_until_it_is_put_back(admin):
    items, truth = texts(30)
    project = admin.project(items)
    admin.label(project, list(truth)[:20], truth)
    assert len(admin.batch(project)) == 10
    gone = ["t0", "t1", "t20", "t21"]
    assert admin.post(f"{project}/withdrawals", json={"items": [*gone, "t99"]}).status_code == 422
    assert [admin.ok("POST", f"{project}/withdrawals", items=gone)["changed"] for _ in range(2)] == [4, 0]
    admin.label(project, ["t20"], truth)
    admin.ok("POST", f"{project}/labels", labels=[{"item": "t1", "action": "undo"}])
    admin.ok("POST", f"{project}/items", items=items)
    state = admin.settle(project)
    assert (state["counts"], state["learning"]["labels_used"]) == ({"items": 26, "labeled": 18}, 18)
    assert set(admin.batch(project, 30)) == set(list(truth)[22:])
    assert [row["id"] for row in admin.export(project)] == [each for each in truth if each not in gone]
    assert [item["id"] for item in admin.ok("GET", f"{project}/items?state=withdrawn")["items"]] == gone

    admin.ok("POST", f"{project}/withdrawals", items=gone, withdrawn=False)
    state = admin.settle(project)
    assert (state["counts"], state["learning"]["labels_used"]) == ({"items": 30, "labeled": 20}, 20)
    assert set(admin.batch(project, 30)) == {"t1", *list(truth)[21:]}


def test_a_pool_that_is_all_withdrawn_is_finished(admin):
    items, truth = texts(12)
    project = admin.project(items, model="auto", strategy="auto")
    admin.label(project, list(truth)[:6], truth)
    admin.ok("POST", f"{project}/withdrawals", items=list(truth))
    assert admin.settle(project)["learning"]["error"] is None
    assert admin.ok("POST", f"{project}/batches")["status"] == "finished"


def test_the_feed_misses_and_repeats_nothing_while_people_label(admin):
    items, truth = texts(90)
    project, seen, cursor = admin.project(items), [], "0-0"

    def work(annotator):
        while batch := annotator.batch(project, 3):
            annotator.label(project, batch, truth)

    def follow():
        nonlocal cursor
        page = admin.ok("GET", f"{project}/events?after={cursor}&limit=7")
        seen.extend(page["events"])
        cursor = page["cursor"]
        return page["more"]

    with ThreadPoolExecutor(3) as threads:
        working = [threads.submit(work, admin.user()) for _ in range(3)]
        while not all(each.done() for each in working):
            follow()
    version = admin.settle(project)["learning"]["model_version"]
    while follow():
        pass
    assert sorted((each["item"], each["label"]) for each in seen if each["type"] == "label") == sorted(
        truth.items()
    )
    assert [each["model_version"] for each in seen if each["type"] == "model"] == list(range(1, version + 1))
    assert admin.ok("GET", f"{project}/events?after={seen[40]['cursor']}")["events"] == seen[41:]
    assert admin.get(f"{project}/events?after=yesterday").status_code == 422


def test_recent_items_that_differ_raise_a_warning(admin):
    items, truth = texts(200)
    project = admin.project(items)
    admin.label(project, admin.batch(project, 30), truth)
    states = []
    for more in ([], texts(100, start=200)[0], texts(200, ("food",), start=300)[0]):
        admin.ok("POST", f"{project}/items", items=more)
        admin.settle(project)
        states.append(admin.ok("GET", f"{project}/drift"))
    assert [(each["recent"], each["drifted"]) for each in states] == [(0, False), (100, False), (300, True)]
    assert "the shares of the predicted classes" in states[-1]["summary"]
