"""What the audit draw has reached only grows, whatever happens to the pool."""

import secrets

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from annotate_server.labeling.accounts import people
from annotate_server.labeling.annotating import batches, submitting
from annotate_server.labeling.annotating.submitting import Submission
from annotate_server.labeling.items import adding, withdrawing
from annotate_server.labeling.projects import catalog, draw
from annotate_server.store.sql import answers, items
from tests.running import texts

SHARES, PLACES = st.sampled_from([0.2, 0.5, 0.9]), st.lists(st.integers(0, 99), min_size=1, max_size=8)


def test_the_draw_never_falls_back_and_never_runs_ahead(idle_server):
    services = idle_server.services
    user = people.create(services, secrets.token_hex(6), "annotator")[0]

    class Pool(RuleBasedStateMachine):
        @initialize(share=SHARES, labeled=st.booleans())
        def start(self, share, labeled):
            self.name, self.size, self.reach, self.closed = secrets.token_hex(6), 0, np.empty(0), set()
            catalog.create(services, self.name, ["a", "b"], model="logistic", random_share=share)
            self.add(8, labeled)

        @property
        def project(self):
            return catalog.named(services, self.name)

        def ids(self, places):
            return sorted({str(at % self.size) for at in places})

        @rule(count=st.integers(1, 8), labeled=st.booleans())
        def add(self, count, labeled):
            new = [
                adding.NewItem(str(self.size + n), {"x": n}, "a" if labeled else None) for n in range(count)
            ]
            adding.add_items(services, self.project, new)
            self.size += count

        @rule(size=st.integers(1, 30))
        def label_a_batch(self, size):
            served = batches.take(services, self.project, user, size).items
            submitting.submit(
                services, self.project, user, [Submission(each.id, label="b") for each in served]
            )

        @rule(places=PLACES, action=st.sampled_from(["label", "skip", "undo"]))
        def answer(self, places, action):
            sent = [Submission(each, action, "a" if action == "label" else None) for each in self.ids(places)]
            submitting.submit(services, self.project, user, sent)

        @rule(places=PLACES, withdrawn=st.booleans())
        def withdraw(self, places, withdrawn):
            withdrawing.set_withdrawn(services, self.project, self.ids(places), withdrawn)

        @rule(share=SHARES)
        def change_the_share(self, share):
            catalog.change(services, self.project, random_share=share)

        @invariant()
        def grows_only_over_items_that_were_dealt_with(self):
            with services.database.read() as connection:
                project = self.project
                reach = draw.of(connection, project).reach(np.arange(self.size))
                pool = items.between(connection, project.id, 0, self.size)
                self.closed |= {each.position for each in answers.every(connection, project.id)}
            self.closed |= {each.position for each in pool if not each.is_open}
            assert (reach[: len(self.reach)] >= self.reach).all()
            assert {each.position for each in pool if each.draw_order < reach[each.position]} <= self.closed
            self.reach = reach

    run_state_machine_as_test(Pool, settings=settings(max_examples=25, stateful_step_count=15))


def gaps(metrics):
    return {each["cause"]: each["count"] for each in metrics["not_covered"]}


def test_the_estimate_of_a_labeled_file_outlasts_new_items(admin):
    rows, truth = texts(1300)
    path = admin.project([each | {"label": truth[each["id"]]} for each in rows[:300]])
    admin.settle(path)
    before = admin.ok("GET", f"{path}/metrics")["audit_size"]
    admin.ok("POST", f"{path}/items", items=rows[300:])
    admin.label(path, admin.batch(path, 10), truth)
    admin.settle(path)
    after = admin.ok("GET", f"{path}/metrics")
    assert (after["audit_size"], gaps(after)["arrived_since"]) == (before, 1000)
    assert before > 30 and after["estimates"]["accuracy"]


def test_the_parts_in_which_a_file_is_stored_leave_no_mark(admin):
    rows, truth = texts(1100)
    lines = [f"{each['data']['text']},{truth[each['id']] * (at < 600)}" for at, each in enumerate(rows)]
    path = admin.project()
    content = "\n".join(["id,text,label", *(f"{at},{line}" for at, line in enumerate(lines))])
    admin.post(f"{path}/imports", files={"file": ("rows.csv", content)}).raise_for_status()
    assert admin.settle(path)["counts"] == {"items": 1100, "labeled": 600}
    assert admin.ok("GET", f"{path}/metrics")["audit_size"] == 0


def test_audit_items_that_come_back_without_a_label_are_owned_up_to(admin):
    rows, truth = texts(400)
    path = admin.project([each | {"label": truth[each["id"]]} for each in rows[:200]] + rows[200:])
    unlabeled = [each["id"] for each in rows[200:]]
    for withdrawn in True, False:
        admin.ok("POST", f"{path}/withdrawals", items=unlabeled, withdrawn=withdrawn)
    admin.settle(path)
    assert 25 < gaps(admin.ok("GET", f"{path}/metrics"))["unlabeled"] < 55
