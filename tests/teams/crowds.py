"""Simulated annotators, and the steps that the tests of teams share."""

import numpy as np

from annotate_server.labeling.projects import catalog
from annotate_server.labeling.review import weighing, wrong_labels
from annotate_server.labeling.training import fitting, shards
from annotate_server.labeling.work import dispatch
from annotate_server.learning import audit

CLASSES = ("a", "b", "c", "d")
_ACTIONS = {
    "featurize": shards.featurize,
    "weigh": weighing.weigh,
    "check": wrong_labels.check,
    "train": fitting.train,
}


def voted(truth, accuracy, n_classes, random):
    """What a person who is right so often says. Their mistakes land anywhere."""
    slips = (truth + random.integers(1, n_classes, np.shape(truth))) % n_classes
    return np.where(random.random(np.shape(truth)) < accuracy, truth, slips)


def stored(server, project):
    return catalog.named(server.services, project.rpartition("/")[2])


def run(server, project, *kinds):
    """Does in this process what a worker would. Returns whether the last kind of work was owed."""
    project_id = stored(server, project).id
    return [dispatch.perform(server.services, project_id, (kind, 0), _ACTIONS[kind]) for kind in kinds][-1]


def send(client, project, item, label=None, **fields):
    fields |= {} if label is None else {"label": label}
    return client.ok("POST", f"{project}/labels", labels=[{"item": item, **fields}])["stored"]


def decide(client, project, item, label=None, **fields):
    fields |= {} if label is None else {"label": label}
    return client.ok("POST", f"{project}/reviews", decisions=[{"item": item, **fields}])["stored"]


def answers(admin, project):
    return {row["id"]: row["label"] for row in admin.export(project) if row["label"] is not None}


def queue(client, project, reason=None):
    query = f"&reason={reason}" if reason else ""
    return {each["id"]: each for each in client.ok("GET", f"{project}/reviews?limit=200{query}")["items"]}


def figures(client, project):
    return {each["name"]: each for each in client.ok("GET", f"{project}/agreement")["annotators"]}


def checked_for_slips(server):
    """A project that was checked for wrong labels, and its wrong ones outside the audit reserve.

    The classes overlap, so the model also disputes many right labels.
    """
    random = np.random.default_rng(0)
    truth = random.integers(4, size=600)
    points, given = random.normal(size=(600, 4)) + 2.6 * np.eye(4)[truth], voted(truth, 0.9, 4, random)
    items = [
        {"id": f"r{n}", "data": dict(zip("wxyz", point, strict=True)), "label": CLASSES[label]}
        for n, (point, label) in enumerate(zip(points.tolist(), given, strict=True))
    ]
    project = server.admin.project(items, CLASSES)
    server.admin.ok("POST", f"{project}/reviews/checks")
    run(server, project, "featurize", "check")
    checked = audit.draw_orders((item["id"] for item in items), 0) >= 0.2
    return project, {f"r{n}" for n in np.flatnonzero((given != truth) & checked)}
