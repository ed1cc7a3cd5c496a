"""Advice on wrong labels and on people's reliability says how sure it is."""

from functools import partial

import numpy as np
import pytest
from sklearn import datasets

from annotate_server.labeling.annotating.tallying import TIE
from annotate_server.learning import registry, suspects, votes
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features
from tests.teams.crowds import CLASSES, checked_for_slips, decide, figures, queue, run, send, voted

pytestmark = pytest.mark.teams


def team(seed, skills, items, n_classes=4):
    random = np.random.default_rng(seed)
    truth = random.integers(n_classes, size=items)
    said = np.transpose([voted(truth, skill, n_classes, random) for skill in skills])
    return [{person: CLASSES[vote] for person, vote in enumerate(row)} for row in said]


def test_the_list_ends_at_the_estimated_errors_and_the_rest_comes_on_request(idle_server, admin):
    project, flipped = checked_for_slips(idle_server)
    listed = queue(admin, project)
    assert len(flipped & listed.keys()) >= max(0.7 * len(listed), 0.6 * len(flipped))

    rest = queue(admin, project, "unlikely")
    assert len(flipped & rest.keys()) < len(rest) / 2 and not rest.keys() & listed.keys()
    assert all(case["reasons"] == ["unlikely"] and case["suggestion"] for case in rest.values())
    kept, changed, *_ = rest
    decide(admin, project, kept, rest[kept]["label"])
    send(admin, project, changed, rest[changed]["suggestion"]["label"])
    assert admin.ok("GET", f"{project}/reviews")["counts"]["unlikely"] == len(rest) - 2
    decide(admin, project, kept, action="reopen")
    assert kept in queue(admin, project, "unlikely")


@pytest.mark.parametrize("flipped", [0, 0.1, 0.25])
def test_the_estimate_follows_the_number_of_wrong_labels(flipped):
    x, truth = (each[:400] for each in datasets.load_digits(return_X_y=True))
    features, y = (
        Features.from_array(x.astype(np.float32)),
        voted(truth, 1 - flipped, 10, np.random.default_rng(0)),
    )
    found = suspects.find(TrainingSet(features, y, 10, features), partial(registry.new_model, "auto"))
    assert found.likely == pytest.approx(np.sum(y != truth), rel=0.2, abs=2)


def test_a_split_between_two_whom_only_a_guesser_could_tell_apart_is_a_tie(idle_server, admin):
    """With this seed the worse of the two looks better."""
    ballots, people = team(9, (0.95, 0.88, 0.25), 110), [admin.user() for _ in range(3)]
    project = admin.project([{"id": f"r{n}", "data": {"x": n}} for n in range(110)], CLASSES, overlap=3)
    for number, person in enumerate(people):
        labels = [{"item": f"r{n}", "label": ballot[number]} for n, ballot in enumerate(ballots)]
        person.ok("POST", f"{project}/labels", labels=labels)
    run(idle_server, project, "weigh")
    ties = queue(admin, project, "tie").keys()
    assert ties >= {f"r{n}" for n, ballot in enumerate(ballots) if len(set(ballot.values())) == 3}
    assert not ties & {f"r{n}" for n, ballot in enumerate(ballots) if ballot[0] == ballot[1]}
    first, second, guesser = (figures(admin, project)[person.name] for person in people)
    assert second["reliability_low"] < first["reliability"] < second["reliability_high"]
    assert guesser["reliability_low"] < 0.25 < guesser["reliability_high"] < first["reliability_low"]


def test_the_worse_of_two_never_surely_beats_the_better_alone():
    gaps = []
    for seed in range(30):
        ballots = team(seed, (0.95, 0.88, 0.25), 110)
        scale, people = votes.learn(ballots, [None] * 110, 4)
        gaps.append(abs(people[0].accuracy - people[1].accuracy))
        for ballot in (each for each in ballots if each[1] not in (each[0], each[2])):
            odds = scale.weigh(ballot, people)
            assert max(odds, key=odds.get) != ballot[1] or scale.lead(ballot, people) < TIE
    assert np.mean(gaps) < 0.05


def test_enough_shared_items_settle_a_split_and_a_majority_needs_none():
    scale, people = votes.learn(team(0, (0.95, 0.7, 0.7), 1000), [None] * 1000, 4)
    assert scale.lead({0: "a", 1: "b"}, people) > TIE > scale.lead({1: "a", 2: "b"}, people)
    assert scale.lead({7: "a", 8: "a", 9: "b"}, people) > TIE > scale.lead({7: "a", 9: "b"}, people)


def test_the_intervals_of_reliabilities_hold_the_truth():
    held = []
    for seed in range(40):
        skills = np.random.default_rng([1, seed]).uniform(0.5, 0.95, 4)
        people = votes.learn(team(seed, skills, 60), [None] * 60, 4)[1]
        held += [each.interval[0] <= skills[person] <= each.interval[1] for person, each in people.items()]
    assert 0.9 < np.mean(held) < 1
