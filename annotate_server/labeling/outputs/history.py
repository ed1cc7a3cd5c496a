"""Who labeled what, and when."""

import json
from collections import Counter
from typing import Any

from annotate_server.errors import NotFound
from annotate_server.labeling.services import Services
from annotate_server.store.sql import answers, classes, history, items
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.users import User

_BUCKET_MINUTES = (1, 5, 15, 60, 6 * 60, 24 * 60, 7 * 24 * 60)
_MOST_BUCKETS = 90


def of_item(services: Services, project: Project, item_id: str) -> dict[str, Any]:
    with services.database.read() as connection:
        item = items.with_ids(connection, project.id, [item_id]).get(item_id)
        if item is None:
            raise NotFound(f'The project "{project.name}" has no item "{item_id}".')
        known = classes.of(connection, project.id)
        answer = answers.at(connection, project.id, [item.position]).get(item.position)
        rows = history.of_item(connection, project.id, item.position)
    entries = [{**row, "at": row["created_at"], "label": known.spelled(row["class_ids"])} for row in rows]
    label = known.spelled(answer.class_ids if answer else None)
    return {"item": item.id, "data": item.data, "label": label, "history": entries}


def recent(services: Services, project: Project, user: User, limit: int) -> list[dict[str, Any]]:
    with services.database.read() as connection:
        known, rows = (
            classes.of(connection, project.id),
            history.recent_votes(connection, project.id, user.id, limit),
        )
    return [
        {
            "item": item,
            "data": json.loads(data),
            "action": "skip" if ids is None else "label",
            "label": known.spelled(ids),
            "at": at,
        }
        for item, data, ids, at in rows
    ]


def activity(services: Services, project: Project) -> dict[str, Any]:
    """Labels over time and by annotator. Cost: linear in the labels."""
    with services.database.read() as connection:
        annotators, minutes = (
            history.by_user(connection, project.id),
            history.by_minute(connection, project.id),
        )
    span = max(minutes, default=0) - min(minutes, default=0)
    size = next((size for size in _BUCKET_MINUTES if span < size * _MOST_BUCKETS), _BUCKET_MINUTES[-1])
    buckets = Counter[int]()
    for minute, count in minutes.items():
        buckets[minute // size] += count
    every = range(min(buckets), max(buckets) + 1) if buckets else ()
    timeline = [{"at": bucket * size * 60, "labels": buckets[bucket]} for bucket in every]
    return {"bucket_seconds": size * 60, "timeline": timeline, "annotators": annotators}
