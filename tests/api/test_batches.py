"""Serving needs no worker, so these run on a server that has none."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from annotate_server.learning import audit
from tests.running import texts

ITEMS, TRUTH = texts(300)
KEYS = dict(zip(TRUTH, audit.draw_orders(TRUTH, 0), strict=True))
BY_KEY = sorted(KEYS, key=KEYS.get)


@pytest.fixture
def admin(idle_server):
    return idle_server.admin


def status(client, project):
    return client.ok("POST", f"{project}/batches")["status"]


def test_open_leases_come_first_and_count_toward_the_size(admin):
    project = admin.project(ITEMS)
    first = admin.batch(project)
    assert len(first) == 10
    assert admin.batch(project) == first
    assert admin.batch(project, 3) == first[:3]
    ahead = admin.batch(project, 25)
    assert ahead[:10] == first
    admin.label(project, first[:4], TRUTH)
    assert admin.batch(project, 21) == ahead[4:]


def test_a_crowd_gets_every_item_exactly_once(admin):
    project = admin.project(ITEMS)

    def work(annotator):
        done = []
        while batch := annotator.batch(project, 7):
            annotator.label(project, batch, TRUTH)
            done += batch
        return done

    with ThreadPoolExecutor(6) as threads:
        served = Counter(
            each for done in threads.map(work, [admin.user() for _ in range(6)]) for each in done
        )
    assert served == Counter(list(TRUTH))
    assert status(admin, project) == "finished"
    assert admin.ok("GET", project)["counts"] == {"items": 300, "labeled": 300}


def test_the_largest_batch_is_filled_for_each_annotator(admin):
    project = admin.project(texts(2300)[0])
    batches = [admin.user().batch(project, 1000) for _ in range(3)]
    assert [len(batch) for batch in batches] == [1000, 1000, 300]
    assert len({each for batch in batches for each in batch}) == 2300


def test_waiting_and_finished_are_different_answers(admin):
    project, other = admin.project(), admin.user()
    assert status(admin, project) == "waiting"
    admin.ok("POST", f"{project}/items", items=ITEMS[:3])
    held = other.batch(project)
    assert status(admin, project) == "waiting"
    other.label(project, held, TRUTH)
    assert status(admin, project) == "finished"
    admin.ok("POST", f"{project}/items", items=ITEMS[:4])
    assert admin.batch(project) == ["t3"]


def test_an_expired_lease_returns_its_item_and_a_late_label_still_counts(admin):
    project, slow = admin.project(ITEMS[:5], lease_seconds=0.1), admin.user()
    held = slow.batch(project)
    time.sleep(0.2)
    admin.ok("PATCH", project, lease_seconds=600)
    assert sorted(admin.batch(project)) == sorted(held)
    assert status(slow, project) == "waiting"
    slow.label(project, held[:1], TRUTH)
    assert sorted(admin.batch(project)) == sorted(held[1:])


@pytest.mark.parametrize(("share", "drawn"), [(0.2, 20), (0.5, 50), (1, 100), (0.05, 5)])
def test_random_picks_take_the_lowest_keys_and_other_picks_leave_the_reserve(admin, share, drawn):
    project, served = admin.project(ITEMS, random_share=share), []
    for _ in range(5):
        served += (batch := admin.batch(project, 20))
        admin.label(project, batch, TRUTH)
    assert {each for each in served if KEYS[each] < max(0.2, share)} == set(BY_KEY[:drawn])


def test_without_a_random_share_nothing_is_drawn(admin):
    project = admin.project(ITEMS[:30], random_share=0)
    admin.label(project, batch := admin.batch(project, 30), TRUTH)
    picks = {admin.ok("GET", f"{project}/history?item={each}")["history"][0]["pick"] for each in batch}
    assert (len(batch), picks) == (30, {"unranked"})


def test_a_new_item_with_a_low_key_is_drawn_next(admin):
    project = admin.project([item for item in ITEMS if item["id"] != BY_KEY[0]])
    admin.label(project, admin.batch(project), TRUTH)
    admin.ok("POST", f"{project}/items", items=ITEMS)
    assert set(admin.batch(project)) >= {BY_KEY[0], BY_KEY[3]}


def test_a_skipped_item_goes_to_others_only(idle_server, admin):
    project, other = admin.project(ITEMS[:2]), admin.user()
    skipped, labeled = admin.batch(project)
    admin.ok(
        "POST",
        f"{project}/labels",
        labels=[{"item": skipped, "action": "skip"}, {"item": labeled, "label": "food"}],
    )
    assert status(admin, project) == "finished"
    idle_server.services.redis.flushall()
    assert status(admin, project) == "finished"
    assert other.batch(project) == [skipped]


def test_serving_goes_on_after_redis_is_emptied(idle_server, admin):
    project = admin.project(ITEMS[:30])
    admin.label(project, done := admin.batch(project), TRUTH)
    idle_server.services.redis.flushall()
    idle_server.services.redis.script_flush()
    assert sorted(admin.batch(project, 100) + done) == sorted(list(TRUTH)[:30])


def test_an_archived_project_is_read_only(admin):
    project = admin.project(ITEMS[:3])
    admin.ok("PATCH", project, archived=True)
    assert admin.post(f"{project}/batches").status_code == 409
    assert (
        admin.post(f"{project}/labels", json={"labels": [{"item": "t0", "label": "food"}]}).status_code == 409
    )
    assert len(admin.export(project)) == 3
    admin.ok("PATCH", project, archived=False)
    assert len(admin.batch(project)) == 3
