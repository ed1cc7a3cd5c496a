import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from sqlalchemy import event

from annotate_server.labeling.accounts import people
from annotate_server.labeling.annotating import batches, submitting
from annotate_server.labeling.annotating.submitting import Submission
from annotate_server.labeling.items import adding
from annotate_server.labeling.projects import catalog
from annotate_server.learning import audit
from annotate_server.queue import ranking
from tests.running import texts, wait_for
from tests.teams.crowds import decide, figures, run, send, stored

pytestmark = pytest.mark.teams
USERS, POSITIONS = st.integers(0, 2), st.integers(0, 7)


def work_through(client, project, truth, size=10):
    """Labels until the server says that all is done. Returns the items in the order in which they came."""
    seen = []

    def finished():
        while (batch := client.ok("POST", f"{project}/batches", size=size))["items"]:
            assert all(item.keys() == {"id", "data"} for item in batch["items"])
            seen.extend(ids := [item["id"] for item in batch["items"]])
            client.label(project, ids, truth)
        return batch["status"] == "finished"

    wait_for(finished)
    return seen


def test_under_load_each_item_gets_its_labels_and_nobody_gets_one_twice(admin):
    new, truth = texts(60)
    project, team = admin.project(new, overlap=3), [admin.user() for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        seen = list(threads.map(lambda client: work_through(client, project, truth, 4), team))
    assert all(len(each) == len(set(each)) for each in seen)
    assert Counter(item for each in seen for item in each) == dict.fromkeys(truth, 3)
    assert admin.ok("GET", project)["counts"]["labeled"] == 60
    own = team[0].ok("GET", f"{project}/labels?limit=100")["labels"]
    assert {each["item"] for each in own} == set(seen[0])


def test_overlap_for_a_share_or_for_audit_items_only(admin):
    (new, truth), first, second = texts(200), admin.user(), admin.user()
    shared, audited = (
        admin.project(new, overlap=2, **options)
        for options in ({"overlap_share": 0.5}, {"overlap_audit_only": True})
    )
    for project in (shared, audited):
        assert len(work_through(first, project, truth, 200)) == 200
    half, drawn = (set(work_through(second, project, truth, 200)) for project in (shared, audited))
    keys = dict(zip(truth, audit.keys(truth, 0), strict=True))
    assert drawn == {item for item, key in keys.items() if key < 0.2}
    assert 80 < len(half) < 120 and 0.3 < len(half & drawn) / len(drawn) < 0.7
    assert not {"overlap_audit_only", "overlap_share", "gold_share"} & second.ok("GET", audited).keys()


def test_a_change_of_the_overlap_reaches_what_is_labeled_already(idle_server, admin):
    new, truth = texts(10)
    project, other = admin.project([{**item, "label": truth[item["id"]]} for item in new]), admin.user()
    assert not run(idle_server, project, "weigh")
    for overlap, served in ((2, 10), (1, 0)):
        admin.ok("PATCH", project, overlap=overlap)
        assert run(idle_server, project, "weigh") and not run(idle_server, project, "weigh")
        assert len(other.batch(project)) == served


def test_gold_comes_unannounced_at_its_share_and_measures_people(admin):
    new, truth = texts(140)
    project, gold = admin.project(new, gold_share=0.2), {f"t{number}" for number in range(40)}
    decisions = [{"item": each, "label": truth[each], "gold": True} for each in gold]
    admin.ok("POST", f"{project}/reviews", decisions=decisions)
    good, bad = admin.user(), admin.user()
    assert not gold & set(admin.batch(project, 20))
    admin.label(project, admin.batch(project, 20), truth)
    first = bad.batch(project, 20)
    places = [place for place, item in enumerate(first) if item in gold]
    assert len(places) == 4 and places not in ([0, 1, 2, 3], [16, 17, 18, 19])
    bad.label(project, first, dict.fromkeys(truth, "sport"))
    assert (admin.ok("GET", project)["counts"]["labeled"], bad.ok("GET", project)["counts"]["labeled"]) == (
        76,
        70,
    )
    seen = work_through(good, project, truth)
    assert (len(seen), len(set(seen)), len(gold & set(seen))) == (80, 80, 16)
    found = figures(admin, project)
    assert (found[good.name]["gold_items"], found[good.name]["gold_accuracy"]) == (16, 1)
    lucky = sum(truth[first[place]] == "sport" for place in places)
    assert (found[bad.name]["gold_items"], found[bad.name]["gold_accuracy"]) == (4, lucky / 4)


def test_an_item_that_has_a_label_comes_without_a_suggestion(server):
    admin, (new, truth) = server.admin, texts(40)
    project = admin.project(new, overlap=2, suggestions=True, random_share=0)
    admin.label(project, labeled := admin.batch(project, 10), truth)
    admin.settle(project)
    batch = admin.user().ok("POST", f"{project}/batches", size=20)["items"]
    assert {item["id"] for item in batch if not item["suggestion"]} == set(labeled)


def test_a_decision_or_a_withdrawal_ends_the_wait_for_labels(admin):
    project, other = admin.project(texts(3)[0], overlap=2), admin.user()
    for item in ("t0", "t1", "t2"):
        send(admin, project, item, "food")
    assert len(other.batch(project)) == 3
    decide(admin, project, "t0", "sport")
    admin.ok("POST", f"{project}/withdrawals", items=["t1"], withdrawn=True)
    assert other.batch(project) == ["t2"]


def test_a_batch_costs_the_same_however_many_items_wait_for_someone_else(idle_server, admin):
    services, steps = idle_server.services, Counter()
    if services.database.engine.dialect.name != "sqlite":
        pytest.skip("The cost is counted in steps of SQLite's virtual machine.")
    user = people.create(services, secrets.token_hex(6), "annotator")[0]
    for size in (200, 2000):
        new, truth = texts(size + 300)
        project = admin.project(new, overlap=2)
        done = [Submission(item["id"], label=truth[item["id"]]) for item in new[:size]]
        submitting.submit(services, stored(idle_server, project), user, done)
        batches.take(services, stored(idle_server, project), user)

        def count(connection, *_, size=size):
            connection.set_progress_handler(lambda: steps.update([size]), 10)

        event.listen(services.database.engine, "checkout", count)
        served = batches.take(services, stored(idle_server, project), user, 20).items
        submitting.submit(
            services, stored(idle_server, project), user, [Submission(served[0].id, label="food")]
        )
        event.remove(services.database.engine, "checkout", count)
        services.database.disconnect()
    assert 0 < steps[2000] < 1.5 * steps[200]


def test_no_mix_of_actions_serves_an_item_too_often_or_too_seldom(idle_server):
    services = idle_server.services
    team = [people.create(services, secrets.token_hex(6), "annotator")[0] for _ in range(3)]

    class Queue(RuleBasedStateMachine):
        @initialize(overlap=st.integers(2, 3))
        def start(self, overlap):
            self.name, self.overlap, self.holders, self.votes = secrets.token_hex(6), overlap, {}, {}
            catalog.create(
                services, self.name, ["a", "b"], model="logistic", strategy="margin", overlap=overlap
            )
            adding.add_items(services, self.project, [adding.NewItem(str(n), {"x": n}) for n in range(8)])

        @property
        def project(self):
            return catalog.named(services, self.name)

        def wants(self, position):
            return sum(self.votes.get((user, position)) == "label" for user in range(3)) < self.overlap

        @rule(user=USERS, size=st.integers(1, 9))
        def take(self, user, size):
            batch = batches.take(services, self.project, team[user], size)
            got = {item.position for item in batch.items}
            wanted = {at for at in range(8) if self.wants(at) and (user, at) not in self.votes}
            within_reach = {at for at in wanted if self.holders.get(at, user) == user}
            assert got <= within_reach and len(batch.items) == len(got) == min(size, len(within_reach))
            assert batch.status == "ok" if got else batch.status == "waiting" or not wanted
            self.holders |= dict.fromkeys(got, user)

        @rule(user=USERS, position=POSITIONS, action=st.sampled_from(["label", "label", "skip", "undo"]))
        def answer(self, user, position, action):
            sent = Submission(str(position), action, "ab"[user % 2] if action == "label" else None)
            submitting.submit(services, self.project, team[user], [sent])
            before = self.votes.pop((user, position), None)
            if action != "undo":
                self.votes[user, position] = before if before == "label" else action
            if not self.wants(position) or (action != "undo" and self.holders.get(position) == user):
                self.holders.pop(position, None)
            elif before and action == "undo":
                self.holders.setdefault(position, user)

        @rule(order=st.lists(POSITIONS, unique=True))
        def swap_in_a_ranking_that_knows_nothing(self, order):
            ranking.swap(services.redis, self.project.uid, order, 1)

        @rule()
        def lose_redis(self):
            ranking.remove(services.redis, self.project.uid)
            self.holders.clear()

    run_state_machine_as_test(Queue, settings=settings(max_examples=15, stateful_step_count=40))
