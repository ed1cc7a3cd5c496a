"""Simulated annotators, and the steps that the tests of teams share."""

import numpy as np

from annotate_server.labeling.projects import catalog
from annotate_server.labeling.review import weighing, wrong_labels
from annotate_server.labeling.training import fitting, shards
from annotate_server.labeling.work import dispatch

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
