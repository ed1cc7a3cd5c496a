"""The feed by which a pipeline follows a project's labels and models."""

import heapq
from itertools import islice
from typing import Any

from annotate_server.labeling.services import Services
from annotate_server.store.sql import answers, classes, events
from annotate_server.store.sql.projects import Project

START = "0-0"


def after(services: Services, project: Project, cursor: str, limit: int) -> dict[str, Any]:
    """A cursor holds the last label's id and the last model version, so no clock decides what is missed."""
    label_id, version = map(int, cursor.split("-"))
    with services.database.read() as connection:
        known = classes.of(connection, project.id)
        labels = events.labels_after(connection, project.id, label_id, limit + 1)
        versions = events.versions_after(connection, project.id, version, limit + 1)
        given = answers.at(connection, project.id, [row["position"] for row in labels])
    found = []
    for row in islice(heapq.merge(labels, versions, key=lambda row: row["created_at"]), limit):
        if "action" in row:
            label_id, answer = row["id"], given.get(row["position"])
            event = {
                **{name: row[name] for name in ("item", "user", "source", "comment")},
                "type": row["action"],
                "label": known.spelled(row["class_ids"]),
                "answer": known.spelled(answer.class_ids if answer else None),
            }
        else:
            version = row["version"]
            event = {"type": "model", "model_version": version, "labels_used": row["labels_used"]}
        cursor = f"{label_id}-{version}"
        found.append({**event, "at": row["created_at"], "cursor": cursor})
    return {"events": found, "cursor": cursor, "more": len(labels) + len(versions) > limit}
