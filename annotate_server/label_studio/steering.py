"""Makes the head of our queue Label Studio's next tasks. It serves the lowest score of one version first."""

import secrets
import time

from annotate_server.errors import Unavailable
from annotate_server.label_studio import picks, sending
from annotate_server.label_studio.client import Client, Json
from annotate_server.labeling.batches import LARGEST
from annotate_server.labeling.services import Services
from annotate_server.queue import holds
from annotate_server.store import links, projects, studio_tasks, work
from annotate_server.store.database import Connection
from annotate_server.store.links import Link
from annotate_server.store.projects import Project

SETTINGS = {"sampling": "Uncertainty sampling", "show_collab_predictions": False}
"""A browser names the prediction on its screen when it submits, and fails if that is gone. So none is shown."""
PREFIX = "annotate-order-"
SMALLEST_HEAD = 50
GRACE_SECONDS = 300
"""For a page that was opened while predictions were still shown."""
SHOWN_GRACE_SECONDS = 2 * 24 * 3600
"""For versions that were there while somebody had switched predictions on: twice the life of a task's lock."""
_DELETED_AT_ONCE = 3


def goal(connection: Connection, project: Project) -> str:
    """Spells out what the head depends on."""
    ranked = work.of(connection, project.id).get(("rank", 0))
    return f"ranked at {ranked and ranked.ended_at}, {project.random_share} and {project.ordered_random} at random"


def steer(services: Services, project: Project, link: Link, client: Client, settings: Json) -> None:
    state = link.state
    with services.database.read() as connection:
        project = projects.get(connection, project.id)
        wanted = goal(connection, project)
        left = studio_tasks.still_waiting(connection, project.id, state.head)
    note_shown(link, settings)
    # With any of these changed, Label Studio serves at random and says nothing.
    expected = {**SETTINGS, "model_version": state.version}
    undone = state.version and any(settings[name] != value for name, value in expected.items())
    if wanted != state.goal or undone or len(left) < len(state.head) / 2:
        size = max(SMALLEST_HEAD, 2 * project.batch_size, 4 * (len(state.head) - len(left)))
        if _publish(services, project, link, client, min(size, LARGEST)):
            state.goal, left = wanted, state.head
    # Only while people work there, or annotators here would wait for items that nobody looks at.
    holds.hold(services.redis, project.uid, left, state.labeled_at + project.lease_seconds - time.time())
    for version in [name for name, after in state.retired.items() if after < time.time()][:_DELETED_AT_ONCE]:
        delete_version(link, client, version)


def note_shown(link: Link, settings: Json) -> None:
    """If predictions are switched on, any of ours may be on a screen."""
    state = link.state
    if settings["show_collab_predictions"] and state.version:
        state.retired = dict.fromkeys([*state.retired, state.version], time.time() + SHOWN_GRACE_SECONDS)


def delete_version(link: Link, client: Client, version: str) -> None:
    client.call("DELETE", f"/api/projects/{client.project}/model-versions/", {"model_version": version})
    link.state.retired.pop(version, None)


def _publish(services: Services, project: Project, link: Link, client: Client, size: int) -> bool:
    """Returns whether the head is complete."""
    state, head = link.state, picks.head(services, project, link, size)
    complete = not link.sends_items or sending.send(services, project, link, client, list(head))
    with services.database.read() as connection:
        tasks = {task.position: task for task in studio_tasks.at(connection, project.id, list(head))}
    order = [at for at in head if at in tasks]
    if not order:
        state.head = []
        return complete
    # A name is never used twice, since a second import would add to the first.
    version = f"{PREFIX}{project.ranked_version or 0}-{secrets.token_hex(4)}"
    state.retired[version] = time.time() + GRACE_SECONDS  # so that it is cleaned up if this goes no further
    with services.database.write() as connection:
        offered = (tasks[at]._replace(pick=head[at], model_version=project.ranked_version) for at in order)
        studio_tasks.put(connection, project.id, offered)
        links.save_state(connection, link)
    scores = [
        {"task": tasks[at].id, "model_version": version, "score": rank / LARGEST, "result": []}
        for rank, at in enumerate(order, 1)
    ]
    created = client.call("POST", f"/api/projects/{client.project}/import/predictions", scores)["created"]
    if created != len(scores):
        raise Unavailable(f"Label Studio kept only {created} of {len(scores)} scores. Its log says why.")
    client.configure(**SETTINGS, model_version=version)
    del state.retired[version]
    if state.version:
        state.retired.setdefault(state.version, time.time() + GRACE_SECONDS)
    state.version, state.head = version, order
    state.model_version, state.steered_at = project.ranked_version, time.time()
    return complete
