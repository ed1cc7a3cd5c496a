"""Reviewers who work side by side, and their undo."""

import secrets

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.running import texts
from tests.teams.crowds import answers, decide, queue, send

pytestmark = pytest.mark.teams


def case(client, project, item="t0"):
    return client.ok("GET", f"{project}/reviews/case?item={item}")


def attempt(client, project, **decision):
    reply = client.post(f"{project}/reviews", json={"decisions": [{"item": "t0", **decision}]})
    return reply.status_code, reply.json().get("message")


def undoable(client, project):
    return [each["key"] for each in client.ok("GET", f"{project}/reviews")["undoable"]]


def test_a_decision_on_an_older_revision_is_refused_with_what_changed(admin):
    project, first = admin.project(texts(1)[0]), admin.user("reviewer")
    send(admin, project, "t0", "sport")
    seen = case(admin, project)["revision"]
    assert [decide(first, project, "t0", "food", gold=True, based_on=seen) for _ in range(2)] == [1, 0]
    code, message = attempt(admin, project, label="sport", gold=False, based_on=seen)
    assert code == 409 and f"{first.name} has decided it, and it is gold" in message
    now = case(admin, project)
    assert (now["label"], now["gold"], now["decided_by"]) == ("food", True, first.name)

    send(first, project, "t0", action="flag")
    code, message = attempt(admin, project, action="dismiss", based_on=now["revision"])
    assert code == 409 and "has flagged it" in message
    assert decide(admin, project, "t0", "sport", based_on=case(admin, project)["revision"]) == 1


def test_a_late_repeat_changes_nothing(admin):
    project = admin.project(texts(1)[0])
    decide(admin, project, "t0", "food", key="a")
    assert [decide(admin, project, "t0", action="revert", key="a") for _ in range(2)] == [1, 0]
    assert (decide(admin, project, "t0", "food", key="a"), answers(admin, project)) == (0, {})
    assert attempt(admin, project, label="sport", key="a")[0] == 409
    send(admin, project, "t0", "food", key="label")
    assert [
        attempt(admin, project, action="revert", **more)[0] for more in ({}, {"key": "b"}, {"key": "label"})
    ] == [422] * 3


def test_an_undo_erases_neither_a_colleagues_decision_nor_a_newer_flag(admin):
    project, other = admin.project(texts(2)[0]), admin.user("reviewer")
    decide(admin, project, "t1", "food", key="a")
    decide(admin, project, "t0", "food", key="b")
    decide(other, project, "t0", "sport", key="b")
    code, message = attempt(admin, project, action="revert", key="b")
    assert (code, undoable(admin, project)) == (409, []) and other.name in message
    decide(other, project, "t0", action="revert", key="b")
    assert (undoable(admin, project), answers(admin, project)["t0"]) == (["b", "a"], "food")

    send(other, project, "t0", action="flag", comment="First")
    decide(admin, project, "t0", action="dismiss")
    decide(admin, project, "t0", action="reopen", key="c")
    send(other, project, "t0", action="flag", comment="Second")
    decide(admin, project, "t0", action="revert", key="c")
    assert (case(admin, project)["reasons"], case(admin, project)["decided"]) == (["flag"], True)


ACTIONS = st.one_of(
    st.fixed_dictionaries({"label": st.sampled_from(["sport", "food"])}, optional={"gold": st.booleans()}),
    st.sampled_from([{"action": "dismiss"}, {"action": "reopen"}]),
)


@settings(max_examples=12)
@given(st.lists(st.sampled_from(["sport", "food"]), max_size=2), st.lists(ACTIONS, min_size=1, max_size=4))
@example(["sport"], [{"action": "dismiss"}, {"label": "food"}])
@example([], [{"label": "food", "gold": True}, {"action": "reopen"}, {"action": "dismiss"}])
def test_each_undo_brings_back_exactly_what_was_before(idle_server, votes, actions):
    admin = idle_server.admin
    project = admin.project(texts(1)[0])
    for label in votes:
        send(admin.user(), project, "t0", label)
    send(admin, project, "t0", action="flag", key=secrets.token_hex(4))

    def state():
        return (
            admin.ok("GET", f"{project}/reviews"),
            case(admin, project),
            admin.ok("GET", project)["counts"],
            admin.export(project),
        )

    states = []
    for action in actions:
        before = state()
        states += [before] * decide(admin, project, "t0", **action)
    for key, before in zip(undoable(admin, project), reversed(states), strict=True):
        decide(admin, project, "t0", action="revert", key=key)
        assert state() == before


def test_the_queue_has_pages_and_lists_no_item_twice(admin):
    project, other = admin.project(texts(5)[0]), admin.user()
    for item in ("t0", "t1", "t2", "t3"):
        send(admin, project, item, "sport")
        send(other, project, item, "food")
    for item in ("t4", "t1"):
        send(other, project, item, action="flag")
    pages = [admin.ok("GET", f"{project}/reviews?limit=2&after={after}") for after in (0, 2, 4)]
    assert [each["id"] for page in pages for each in page["items"]] == list(queue(admin, project))
    assert [page["next"] for page in pages] == [2, 4, None]
