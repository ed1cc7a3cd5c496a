"""Who labeled what, and when."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from annotate_server import tasks
from annotate_server.errors import NotFound
from annotate_server.labeling.annotating import undoing
from annotate_server.labeling.services import Services
from annotate_server.store.sql import answers, history, items, labels
from annotate_server.store.sql.labels import Label
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.users import User
from annotate_server.tasks.task import Task

_BUCKET_MINUTES = (1, 5, 15, 60, 6 * 60, 24 * 60, 7 * 24 * 60)
_MOST_BUCKETS = 90


def of_item(services: Services, project: Project, item_id: str) -> dict[str, Any]:
    with services.database.read() as connection:
        item = items.with_ids(connection, project.id, [item_id]).get(item_id)
        if item is None:
            raise NotFound(f'The project "{project.name}" has no item "{item_id}".')
        task = tasks.of(connection, project)
        answer = answers.at(connection, project.id, [item.position]).get(item.position)
        rows = history.at(connection, project.id, [item.position])[item.position]
    entries = [{**row, "at": row["created_at"], "label": task.show(row["value"])} for row in rows]
    label = task.show(answer.value if answer else None)
    return {"item": item.id, "data": item.data, "label": label, "history": entries}


def recent(
    services: Services, project: Project, user: User, limit: int, skipped: bool = False
) -> dict[str, Any]:
    """The user's votes, each with those that it corrected. With `skipped`, only skips that still want a label."""
    with services.database.read() as connection:
        task = tasks.of(connection, project)
        rows = history.recent_votes(connection, project.id, user.id, limit, skipped)
        logs = labels.by_user(connection, project.id, user.id, [row.position for row in rows])
        total = {"total": history.count_open_skips(connection, project.id, user.id)} if skipped else {}
    entries = [
        {
            "item": item,
            "data": json.loads(data),
            "action": "skip" if value is None else "label",
            "label": task.show(value),
            "at": at,
            "steps": _steps(logs[position], task),
        }
        for position, item, data, value, at in rows
    ]
    return {"labels": entries, **total}


def _steps(log: Mapping[int, Label], task: Task) -> list[dict[str, Any]]:
    ids, rows = list(log), list(log.values())
    return [{"order": ids[at], "label": task.show(rows[at].value)} for at in undoing.standing(rows, task)]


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
