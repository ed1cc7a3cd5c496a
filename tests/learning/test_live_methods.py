"""Named models and strategies in a running server, where they are stored, and rank in other processes."""

import pytest

TRUTH = {str(n): "food" if n % 4 == 0 else "sport" for n in range(120)}
WORDS = {"food": "fresh bread and soup", "sport": "a late goal won"}
ITEMS = [{"id": n, "data": {"text": f"{WORDS[label]} {n}", "size": int(n) % 7}} for n, label in TRUTH.items()]


def next_batch(admin, **options):
    project = admin.project(ITEMS, random_share=0, **options)
    admin.label(project, list(TRUTH)[:16], TRUTH)
    learning = admin.settle(project)["learning"]
    assert (learning["error"], learning["labels_used"]) == (None, 16)
    return admin.batch(project, 10)


@pytest.mark.parametrize(
    ("model", "strategy"), [("logistic", "qbc"), ("naive-bayes", "log-gain"), ("spectral", "distant-margin")]
)
def test_a_pair_ranks_the_queue(admin, model, strategy):
    assert len(set(next_batch(admin, model=model, strategy=strategy)) - set(list(TRUTH)[:16])) == 10


def test_relevance_serves_the_rare_class_first(admin):
    assert {TRUTH[item] for item in next_batch(admin, model="svm", strategy="relevance")} == {"food"}


def test_a_pair_that_cannot_work_makes_no_project(admin):
    choices = {"name": "refused", "classes": list(WORDS), "model": "forest", "strategy": "posterior-variance"}
    reply = admin.post("/projects", json=choices)
    assert reply.is_client_error
    assert "needs a model with a posterior" in reply.json()["message"]
    assert admin.get("/projects/refused").status_code == 404
