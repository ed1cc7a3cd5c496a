"""Four people who are right nine times in ten, and one who is careless, label scikit-learn's digits."""

import krippendorff
import numpy as np
import pytest
from sklearn.datasets import load_digits

from tests.teams.crowds import answers, queue, run, voted

pytestmark = pytest.mark.teams
POOL, LABELED = 400, 300


def test_the_careless_member_is_ranked_last_and_the_model_is_better_than_by_unweighted_votes(
    idle_server, admin
):
    (x, truth), random = load_digits(return_X_y=True), np.random.default_rng(0)
    rows = [{"data": {f"p{column}": value for column, value in enumerate(row)}} for row in x.tolist()]
    pool, classes = [{"id": str(at), **row} for at, row in enumerate(rows[:POOL])], list("0123456789")
    project, team = admin.project(pool, classes, overlap=2), [admin.user() for _ in range(5)]
    said = [voted(truth, accuracy, 10, random) for accuracy in (0.9, 0.9, 0.3, 0.9, 0.9)]
    table = np.full((5, POOL), np.nan)
    while np.sum(~np.isnan(table)) < 2 * LABELED:
        for person in random.permutation(5):
            batch = team[person].batch(project, 15)
            team[person].label(project, batch, {item: str(said[person][int(item)]) for item in batch})
            table[person, list(map(int, batch))] = said[person][list(map(int, batch))]

    def accuracies():
        run(idle_server, project, "featurize", "train")
        found = admin.ok("POST", f"{project}/predictions", items=rows[POOL : POOL + 500])["predictions"]
        labels = [int(label) == truth[int(item)] for item, label in answers(admin, project).items()]
        return np.mean(labels), np.mean([int(each["label"]) for each in found] == truth[POOL : POOL + 500])

    unweighted, ties = accuracies(), len(queue(admin, project, "tie"))
    run(idle_server, project, "weigh")
    weighted = accuracies()
    for name, (labels, model) in (("Unweighted", unweighted), ("Weighted", weighted)):
        print(f"{name}: {labels:.1%} of the answers and {model:.1%} of the predictions are right")
    assert weighted[0] > unweighted[0] + 0.05 and weighted[1] > unweighted[1]
    assert len(queue(admin, project, "tie")) < ties / 2

    report = admin.ok("GET", f"{project}/agreement")
    *careful, last = report["annotators"]
    assert (last["name"], last["rank"]) == (team[2].name, 5)
    assert last["reliability"] < 0.5 < 0.8 < min(each["reliability"] for each in careful)
    assert report["alpha"]["value"] == pytest.approx(
        krippendorff.alpha(table, level_of_measurement="nominal")
    )
    assert team[2].name in min(report["pairs"], key=lambda pair: pair["agreement"])["people"]
    assert [each["name"] for each in report["classes"]] == classes
