"""What is here follows what is in Label Studio."""

import threading
from datetime import timedelta

import httpx
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate_server.label_studio import callbacks, sync
from annotate_server.store.sql import classes, columns, items, labels
from tests.label_studio.shapes import config, result
from tests.running import texts, wait_for


def test_tasks_and_their_annotations_arrive_with_their_annotators(stand_in, connect):
    tasks = stand_in.fill(texts(320)[0])
    stand_in.tasks[tasks["t0"]]["data"] |= {"gold": "sport", "user": {"age": 41}}
    stand_in.annotate(tasks["t0"], "sport", by="zoe@example.com")
    stand_in.annotate(tasks["t0"], "food")
    stand_in.annotate(tasks["t319"], skip=True)
    link = connect()
    assert link.sync()["tasks"] == 320
    assert link.labels() == {"t0": "food"}, "the newest breaks a tie"
    assert [(e["user"], e["label"], e["origin"], e["seconds"]) for e in link.history("t0")] == [
        ("label-studio:zoe@example.com", "sport", "label_studio", 2.5),
        ("label-studio:ann@example.com", "food", "label_studio", 2.5),
    ]
    assert [entry["action"] for entry in link.history("t319")] == ["skip"]
    assert link.read(columns.kinds) == {"text": "text", "gold": "shown", "user.age": "shown"}


STEPS = st.tuples(
    st.sampled_from(["sport", "food", "skip", "withdraw", "delete", "add", "edit", "sync"]),
    st.integers(0, 3),
    st.sampled_from(["ann@example.com", "bob@example.com"]),
)


def test_any_run_of_changes_ends_in_agreement(stand_in, connect):
    link = connect(mode="suggest")

    @settings(max_examples=12)
    @given(st.lists(STEPS, min_size=6, max_size=14))
    def check(steps):
        for step, number, person in steps:
            task = sorted(stand_in.tasks)[-1 - number % len(stand_in.tasks)] if stand_in.tasks else None
            if step == "add" or task is None:
                stand_in.add({"text": f"text {next(stand_in.numbers)}"})
            elif step == "delete":
                del stand_in.tasks[task]
            elif step == "edit":
                stand_in.tasks[task] |= {
                    "data": {"text": f"text {stand_in.now()}"},
                    "updated_at": stand_in.now(),
                }
            elif step == "withdraw":
                stand_in.withdraw(task, person)
            elif step == "sync":
                sync.run(link.services, link.id)
            else:
                stand_in.annotate(task, *[step] * (step != "skip"), by=person, skip=step == "skip")
        link.sync()
        here, known = link.read(items.between, 0, 1000), link.read(classes.of)
        votes = link.read(labels.votes_on, range(len(here)))
        ours = {
            item.data["text"]: sorted(
                known.spelled(vote.class_ids) or "" for vote in votes[item.position].values()
            )
            for item in here
            if item.is_open or votes[item.position]
        }
        assert ours == {
            task["data"]["text"]: sorted(
                each["result"][0]["value"]["choices"][0] if each["result"] else ""
                for each in task["annotations"]
            )
            for task in stand_in.tasks.values()
        }

    check()


def test_reading_everything_again_changes_nothing_and_finds_what_left_no_trace(stand_in, connect):
    tasks = stand_in.fill(texts(20)[0])
    stand_in.annotate(tasks["t0"], "sport")
    stand_in.annotate(tasks["t1"], "food")
    stand_in.fill(texts(10, start=20)[0])
    link = connect()
    link.sync()
    stand_in.project["label_config"] = config(("sports", "food"))
    stand_in.tasks[tasks["t0"]]["annotations"][0]["result"] = result("sports")
    link.sync()
    stand_in.tasks[tasks["t2"]]["annotations"] = stand_in.tasks[tasks["t1"]]["annotations"]
    link.sync()
    assert link.labels() == {"t0": "sports", "t1": "food"}
    assert link.admin.ok("POST", f"{link.path}/label-studio/sync")["behind"]["reading"]
    link.sync()
    assert link.labels() == {"t0": "sports", "t1": "food", "t2": "food"}
    assert len(link.history("t1")) == 1


def test_a_change_that_is_committed_late_is_still_found(stand_in, connect):
    tasks = stand_in.fill(texts(10)[0])
    link = connect()
    link.sync()
    stand_in.clock -= timedelta(seconds=5)
    stand_in.annotate(tasks["t0"], "sport")
    link.sync()
    assert link.labels() == {"t0": "sport"}


def test_a_deleted_task_is_served_no_more_until_it_comes_back(stand_in, connect):
    pool = texts(4)[0]
    tasks = stand_in.fill(pool)
    stand_in.annotate(tasks["t0"], "sport")
    link = connect(mode="suggest")
    link.sync()
    twin = stand_in.fill(pool[1:2])["t1"]
    stand_in.annotate(twin, "food")
    del stand_in.tasks[tasks["t0"]], stand_in.tasks[tasks["t1"]], stand_in.tasks[tasks["t2"]]
    link.sync()
    assert link.labels() == {"t1": "food"}
    assert [row["id"] for row in link.admin.export(link.path)] == ["t1", "t3"]
    assert link.admin.batch(link.path) == ["t3"]
    stand_in.fill(pool[2:3])
    link.sync()
    assert sorted(link.admin.batch(link.path)) == ["t2", "t3"]
    assert link.admin.ok("GET", link.path)["counts"] == {"items": 3, "labeled": 1}


def test_what_cant_be_used_is_told_and_stops_nothing(stand_in, connect):
    tasks = stand_in.fill(texts(3)[0])
    stand_in.annotate(tasks["t0"])
    stand_in.annotate(tasks["t1"], "weather")
    stand_in.annotate(tasks["t2"], "food")
    stand_in.add({"text": "x" * 1_000_001})
    stand_in.add({"$undefined$": "half \ud83d and \0", "id": {"not": "an id"}})
    link = connect()
    assert [note["cause"] for note in link.sync()["notes"]] == ["unusable_annotations", "refused_tasks"]
    assert link.labels() == {"t2": "food"}
    assert "weather" in link.history("t1")[0]["comment"]
    assert link.admin.export(link.path)[-1]["data"] == {"text": "half ? and "}


def test_multiple_choice_makes_a_multi_label_project(stand_in, connect):
    stand_in.project["label_config"] = config(choice="multiple")
    tasks = stand_in.fill(texts(3)[0])
    stand_in.annotate(tasks["t0"], "food", "sport")
    stand_in.annotate(tasks["t1"])
    stand_in.annotate(tasks["t2"], skip=True)
    link = connect()
    assert link.sync()["notes"] == []
    assert [row["label"] for row in link.admin.export(link.path)] == [["sport", "food"], [], None]


def test_a_single_label_project_keeps_several_choices_and_learns_from_single_ones(
    idle_server, stand_in, connect
):
    stand_in.project["label_config"] = config(choice="multiple")
    pool, truth = texts(12)
    tasks = stand_in.fill(pool)
    for name in list(tasks)[:6]:
        stand_in.annotate(tasks[name], truth[name])
    stand_in.annotate(tasks["t6"], "food", "sport")
    link = connect(project=idle_server.admin.project().removeprefix("/projects/"))
    assert link.sync()["notes"][0]["cause"] == "multiple_choice"
    link.learn()
    state = link.admin.ok("GET", link.path)
    assert (state["counts"]["labeled"], state["learning"]["labels_used"]) == (7, 6)
    assert ",sport|food," in link.admin.get(f"{link.path}/export?format=csv").text
    exported = link.admin.ok("GET", f"{link.path}/export?format=label-studio")
    assert exported[6]["annotations"] == [{"result": result("sport", "food"), "ground_truth": False}]


def test_another_project_under_the_same_number_withdraws_nothing(stand_in, connect):
    stand_in.annotate(stand_in.fill(texts(2)[0])["t0"], "sport")
    link = connect()
    link.sync()
    stand_in.project["created_at"], stand_in.tasks = stand_in.now(), {}
    assert "no longer the one" in link.sync(error=True)["summary"]
    assert link.labels() == {"t0": "sport"}


def test_a_webhook_needs_the_secret_and_only_says_when_to_look(idle_server, stand_in, connect):
    task = stand_in.fill(texts(2)[0])["t0"]
    link = connect()
    link.sync()
    (hook,) = stand_in.callbacks["webhooks"]
    stale = {"id": 1, "task": task, "result": result("food"), "was_cancelled": False}
    body = {"annotation": stale, "project": {"id": 7, "token": "a-secret-of-theirs"}}
    stand_in.annotate(task, "sport")
    with httpx.Client(trust_env=False, verify=False) as studio:
        for headers in {}, {callbacks.SECRET_HEADER: "wrong"}, link.admin.headers:
            assert (
                studio.post(hook["url"], json={"action": "TASKS_CREATED"}, headers=headers).status_code == 401
            )
        for action in "ANNOTATIONS_DELETED", "ANNOTATION_CREATED", "ANNOTATION_CREATED", "PROJECT_UPDATED":
            assert studio.post(
                hook["url"], json={**body, "action": action}, headers=hook["headers"]
            ).is_success
        assert studio.post(hook["url"], json=body, headers=hook["headers"]).status_code == 422
    state = link.admin.ok("GET", f"{link.path}/label-studio")
    assert (state["behind"]["events"], state["last_event"]) == (3, "ANNOTATION_CREATED")
    assert link.sync()["behind"]["events"] == 0
    assert [entry["label"] for entry in link.history("t0")] == ["sport"]
    assert "a-secret-of-theirs" not in idle_server.log.read_text() + repr(link.link)


def test_labels_without_an_event_point_to_the_webhook(stand_in, connect):
    task = stand_in.fill(texts(2)[0])["t0"]
    link = connect()
    assert link.sync()["notes"] == []
    stand_in.annotate(task, "sport")
    assert [note["cause"] for note in link.sync()["notes"]] == ["silent_webhook"]


def test_a_label_studio_that_hangs_holds_up_nothing_else(admin, make_stand_in):
    hanging, released = [make_stand_in() for _ in range(2)], threading.Event()
    sound, (pool, truth), paths = make_stand_in(), texts(20), []
    stuck = set()
    for studio in [*hanging, sound]:
        studio.annotate(studio.fill(pool)["t0"], "sport")
        if studio is not sound:
            studio.interfere = lambda _, path, studio=studio: (
                path == "/api/tasks/" and (stuck.add(studio) or released.wait(120)) and None
            )
        wait_for(lambda: len(stuck) == len(paths))
        ours = admin.project().removeprefix("/projects/")
        asked = {"url": f"{studio.url}/projects/7", "token": studio.token, "project": ours}
        paths.append(f"/projects/{admin.ok('POST', '/label-studio/links', **asked)['project']}")
    try:
        wait_for(lambda: admin.ok("GET", paths[-1])["counts"]["labeled"])
        admin.label(paths[-1], ["t1"], truth)
        assert admin.settle(paths[-1])["learning"]["model_version"]
    finally:
        released.set()
        for path in paths:
            admin.ok("DELETE", f"{path}/label-studio")


def test_a_task_that_the_project_refuses_holds_up_no_other(idle_server, stand_in, connect):
    ours = idle_server.admin.project([{"id": "a", "data": {"text": "a", "v": [0.5, 1.5]}}])
    tasks = [stand_in.add({"text": str(v), "v": v}) for v in ([1, 2], [1, 2, 3], [3, 4])]
    for task in tasks:
        stand_in.annotate(task, "food")
    link = connect(project=ours.removeprefix("/projects/"))
    assert "refused_tasks" in [note["cause"] for note in link.sync()["notes"]]
    assert link.labels() == {"1": "food", "3": "food"}


def test_of_an_object_only_the_part_that_is_shown_is_learned_from(stand_in, connect):
    stand_in.project["label_config"] = config(shown='<Text name="text" value="$post.text"/>')
    stand_in.add({"post": {"text": "a late goal", "gold": "sport"}})
    link = connect()
    link.sync()
    assert link.read(columns.kinds) == {"post.text": "text", "post.gold": "shown"}


def test_labels_that_follow_the_first_sending_are_found(idle_server, stand_in, connect):
    link = connect(
        url=stand_in.url, project=idle_server.admin.project(texts(3)[0]).removeprefix("/projects/")
    )
    link.sync()
    stand_in.annotate(1, "sport")
    stand_in.clock += timedelta(minutes=1)
    stand_in.annotate(2, "food")
    link.sync()
    assert link.labels() == {"t0": "sport", "t1": "food"}
