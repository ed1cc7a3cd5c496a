import pytest

from annotate_server.learning import audit
from tests.running import texts
from tests.teams.crowds import answers, decide, figures, queue, run, send

pytestmark = pytest.mark.teams
OTHER = {"sport": "food", "food": "sport"}


def test_flags_ties_and_disagreements_wait_in_that_order_until_they_are_settled(admin):
    project, reviewer = admin.project(texts(5)[0]), admin.user("reviewer")
    team = [admin.user() for _ in range(3)]
    for item, labels in {"t0": "sport sport food", "t1": "sport food", "t2": "food food"}.items():
        for client, label in zip(team, labels.split(), strict=False):
            send(client, project, item, label)
    send(team[0], project, "t3", action="flag", comment="Both?")
    cases = queue(reviewer, project)
    assert [(item, case["reasons"], case["label"]) for item, case in cases.items()] == [
        ("t3", ["flag"], None),
        ("t1", ["tie"], "food"),
        ("t0", ["disagreement"], "sport"),
    ]
    assert [(each["user"], each["label"]) for each in cases["t1"]["votes"]] == [
        (team[0].name, "sport"),
        (team[1].name, "food"),
    ]
    assert cases["t3"]["flags"] == [{"user": team[0].name, "comment": "Both?"}]
    assert not any(case["suggestion"] for case in cases.values())

    assert [decide(reviewer, project, "t0", "food") for _ in range(2)] == [1, 0]
    assert [decide(reviewer, project, "t3", action="dismiss") for _ in range(2)] == [1, 0]
    send(team[1], project, "t1", "sport")
    send(admin, project, "t0", "sport")
    assert (queue(reviewer, project), answers(admin, project)["t0"]) == ({}, "food")
    assert admin.export(project)[0]["origin"] == "review"
    for item in ("t0", "t3"):
        decide(reviewer, project, item, action="reopen")
    assert (list(queue(reviewer, project)), answers(admin, project)["t0"]) == (["t3", "t0"], "sport")
    log = admin.ok("GET", f"{project}/history?item=t0")["history"]
    assert [each["action"] for each in log if each["user"] == reviewer.name] == ["decide", "reopen"]


def test_reopening_a_decision_on_an_unlabeled_item_serves_it_again(admin):
    project, annotator = admin.project(texts(1)[0]), admin.user()
    decide(admin, project, "t0", "food", gold=True)
    assert (list(queue(admin, project, "gold")), admin.batch(project)) == (["t0"], [])
    decide(admin, project, "t0", action="reopen")
    assert admin.ok("GET", f"{project}/reviews")["counts"]["gold"] == 0
    assert (annotator.batch(project), admin.ok("GET", project)["counts"]["labeled"]) == (["t0"], 0)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"item": "t9", "label": "food"}, "t9"),
        ({"item": "t1", "label": "fish"}, "fish"),
        ({"item": "t1"}, "label"),
        ({"item": "t0", "label": "sport"}, "once"),
        ({"item": "t1", "action": "dismiss", "gold": True}, "gold"),
    ],
)
def test_one_bad_decision_refuses_all(admin, second, cause):
    project = admin.project(texts(2)[0])
    reply = admin.post(f"{project}/reviews", json={"decisions": [{"item": "t0", "label": "food"}, second]})
    assert (reply.status_code, answers(admin, project)) == (422, {}) and cause in reply.json()["message"]


def test_wrong_labels_are_found_outside_the_audit_sample_and_overruling_inside_it_is_told(server):
    admin, (new, truth) = server.admin, texts(200)
    reserved = {item for item, key in zip(truth, audit.draw_orders(truth, 0), strict=True) if key < 0.2}
    flipped = {*sorted(reserved)[::10], *sorted(truth.keys() - reserved)[::10]}
    given = {item: OTHER[label] if item in flipped else label for item, label in truth.items()}
    project = admin.project([{**item, "label": given[item["id"]]} for item in new])
    assert admin.post(f"{project}/reviews/checks").status_code == 202
    admin.settle(project)
    assert admin.ok("GET", f"{project}/reviews")["check"]["state"] == "done"
    suspects = queue(admin, project, "suspect")
    assert set(suspects) == flipped - reserved
    assert all(case["suggestion"]["label"] == truth[item] for item, case in suspects.items())

    *corrected, relabeled = suspects
    send(admin, project, relabeled, truth[relabeled])
    unprompted, sought, flagged, *_ = sorted(flipped & reserved)
    send(admin, project, flagged, action="flag")
    send(admin, project, sought, truth[sought], searched=True)
    decisions = [{"item": item, "label": truth[item]} for item in (*corrected, unprompted, flagged)]
    admin.ok("POST", f"{project}/reviews", decisions=decisions)
    admin.settle(project)
    assert queue(admin, project, "suspect") == {}
    gaps = admin.ok("GET", f"{project}/metrics")["not_covered"]
    assert [gap["count"] for gap in gaps if gap["cause"] == "overruled"] == [2]


def test_a_check_of_too_few_labels_is_refused(admin):
    reply = admin.post(f"{admin.project(texts(30)[0])}/reviews/checks")
    assert reply.status_code == 409 and "has 0" in reply.json()["message"]


def test_labels_that_are_set_aside_stop_counting_and_can_be_brought_back(idle_server, admin):
    project, careless, other = admin.project(texts(3)[0]), admin.user(), admin.user()
    send(other, project, "t0", "sport")
    for item in ("t0", "t1"):
        send(careless, project, item, "food", seconds=0.5)
    path = f"{project}/set-aside/{figures(admin, project)[careless.name]['id']}"
    admin.ok("PUT", path)
    run(idle_server, project, "weigh")
    assert (answers(admin, project), queue(admin, project)) == ({"t0": "sport"}, {})
    assert careless.batch(project) == ["t2"]
    send(careless, project, "t2", "food", seconds=9)
    assert (sorted(other.batch(project)), admin.ok("GET", project)["counts"]["labeled"]) == (["t1", "t2"], 1)
    row = figures(admin, project)[careless.name]
    assert (row["set_aside"], row["labels"], row["median_seconds"]) == (True, 3, 0.5)
    admin.ok("DELETE", path)
    run(idle_server, project, "weigh")
    assert answers(admin, project) == dict.fromkeys(["t0", "t1", "t2"], "food")
    assert (list(queue(admin, project, "tie")), other.batch(project)) == (["t0"], [])
    assert admin.put(f"{project}/set-aside/999999").status_code == 404


@pytest.mark.parametrize("searched", [False, True])
def test_weighing_never_takes_back_an_admins_corrections(idle_server, admin, searched):
    (new, truth), team = texts(60), [admin.user() for _ in range(2)]
    project, ids, wrong = (
        admin.project(new),
        list(truth),
        {item: OTHER[label] for item, label in truth.items()},
    )
    for client, own in zip(team, (ids[:10], ids[10:20]), strict=True):
        client.label(project, own, wrong)
        # Labels that agree would make the admin look like the one who is always wrong.
        client.label(project, ids[20:] * searched, truth)
    run(idle_server, project, "weigh")
    sent = [{"item": item, "label": truth[item], "searched": searched} for item in ids[:20]]
    admin.ok("POST", f"{project}/labels", labels=sent)
    assert run(idle_server, project, "weigh")
    assert answers(admin, project).items() <= truth.items()


def test_merging_two_classes_ends_the_disputes_between_them(idle_server, admin):
    project = admin.project(texts(1)[0], ["sport", "food", "meals"])
    send(admin, project, "t0", "food")
    send(admin.user(), project, "t0", "meals")
    run(idle_server, project, "weigh")
    _, food, meals = admin.ok("GET", f"{project}/classes")["classes"]
    admin.ok("POST", f"{project}/classes/{meals['id']}/merge", into=food["id"])
    run(idle_server, project, "weigh")
    assert (queue(admin, project), answers(admin, project)) == ({}, {"t0": "food"})


def test_in_a_multi_label_project_whole_sets_are_compared(idle_server, admin):
    project = admin.project(texts(2)[0], multi_label=True)
    for first, second in ((["sport", "food"], []), (["food", "sport"], []), (["food"], ["food"])):
        admin.user().label(project, ["t0", "t1"], {"t0": first, "t1": second})
    assert run(idle_server, project, "weigh")
    assert answers(admin, project) == {"t0": ["sport", "food"], "t1": []}
    assert {each["name"]: each["labels"] for each in admin.ok("GET", f"{project}/agreement")["classes"]} == {
        "sport": 2,
        "food": 4,
    }
    decide(admin, project, "t0", [])
    assert (answers(admin, project)["t0"], list(queue(admin, project))) == ([], ["t1"])
