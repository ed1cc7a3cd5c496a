"""Any mix of batches, labels, skips, undos, expiries, stale rankings and losses of Redis keeps the queue's promises."""

import secrets

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from annotate_server.labeling.accounts import people
from annotate_server.labeling.annotating import batches, submitting
from annotate_server.labeling.annotating.submitting import Submission
from annotate_server.labeling.items import adding
from annotate_server.labeling.projects import catalog
from annotate_server.queue import ranking
from annotate_server.queue.keys import Keys

USERS, POSITIONS = st.integers(0, 2), st.integers(0, 11)


def test_no_item_is_lost_or_served_twice(idle_server):
    services = idle_server.services
    team = [people.create(services, secrets.token_hex(6), "annotator")[0] for _ in range(3)]

    class Queue(RuleBasedStateMachine):
        @initialize(share=st.sampled_from([0, 0.2, 0.6, 1]))
        def start(self, share):
            self.name, self.size, self.holders, self.votes = secrets.token_hex(6), 0, {}, {}
            catalog.create(
                services, self.name, ["a", "b"], model="logistic", strategy="margin", random_share=share
            )
            self.add(12)

        @property
        def project(self):
            return catalog.named(services, self.name)

        @property
        def labeled(self):
            return {position for (_, position), vote in self.votes.items() if vote == "label"}

        @rule(count=st.integers(1, 3))
        def add(self, count):
            adding.add_items(
                services, self.project, [adding.NewItem(str(self.size + n), {"x": n}) for n in range(count)]
            )
            self.size += count

        @rule(user=USERS, size=st.integers(1, 14))
        def take(self, user, size):
            batch = batches.take(services, self.project, team[user], size)
            got = {item.position for item in batch.items}
            wanted = {
                at for at in range(self.size) if at not in self.labeled and (user, at) not in self.votes
            }
            own = {at for at in wanted if self.holders.get(at) == user}
            free = wanted - set(self.holders)
            assert got <= own | free
            assert got <= own or own <= got
            assert len(batch.items) == len(got) == min(size, len(own | free))
            assert batch.status == "ok" if got else batch.status == "waiting" or not wanted
            self.holders |= dict.fromkeys(got, user)

        @rule(user=USERS, position=POSITIONS, action=st.sampled_from(["label", "skip", "undo"]))
        def answer(self, user, position, action):
            sent = Submission(str(position), action, "a" if action == "label" else None)
            submitting.submit(services, self.project, team[user], [sent])
            before = self.votes.pop((user, position), None)
            undone = before and action == "undo"
            if action != "undo":
                self.votes[user, position] = before if before == "label" else action
            if position in self.labeled or (action == "skip" and self.holders.get(position) == user):
                self.holders.pop(position, None)
            elif undone:
                self.holders.setdefault(position, user)

        @rule(order=st.lists(POSITIONS, unique=True))
        def swap_in_a_ranking_that_knows_nothing(self, order):
            ranking.swap(services.redis, self.project.uid, order, 1)

        @rule(user=USERS)
        def let_leases_expire(self, user):
            for at in [at for at, holder in self.holders.items() if holder == user]:
                services.redis.hset(Keys(self.project.uid).expiries, str(at), 1)
                del self.holders[at]

        @rule()
        def lose_redis(self):
            ranking.remove(services.redis, self.project.uid)
            self.holders.clear()

        @invariant()
        def counters_are_right(self):
            assert (self.project.counts.items, self.project.counts.labeled) == (self.size, len(self.labeled))

    run_state_machine_as_test(Queue, settings=settings(max_examples=25, stateful_step_count=30))


def test_a_small_batch_renews_every_lease(idle_server):
    admin, services = idle_server.admin, idle_server.services
    project = admin.project([{"id": str(n), "data": {"x": n}} for n in range(5)])
    admin.batch(project, 5)
    expiries = Keys(catalog.named(services, project.rpartition("/")[2]).uid).expiries
    before = max(map(float, services.redis.hvals(expiries)))
    assert len(admin.batch(project, 1)) == 1
    assert [float(each) > before for each in services.redis.hvals(expiries)] == [True] * 5
