"""The state of a project's queue and background work, for the admin."""

from collections import Counter
from typing import Any

from annotate_server.errors import Unavailable
from annotate_server.labeling.operations.recovery import recover_models
from annotate_server.labeling.projects import status
from annotate_server.labeling.services import Services
from annotate_server.labeling.work import dispatch, kinds
from annotate_server.labeling.work.plan import Plan
from annotate_server.queue import health
from annotate_server.store.sql import work
from annotate_server.store.sql.projects import Project


def of(services: Services, project: Project) -> dict[str, Any]:
    with services.database.read() as connection:
        plan = Plan.load(connection, project.id)
        lost_pin = status.lost_pin(connection, plan.project)
    try:
        ranked, leased = health.depth(services.redis, project.uid)
        queue = {
            "queue": {"reachable": True, "ranked": ranked, "leased": leased},
            "workers": health.workers(services.redis),
            "jobs": {"waiting": health.waiting(services.redis)},
        }
    except Unavailable:
        queue = {
            "queue": {"reachable": False, "ranked": 0, "leased": 0},
            "workers": {"alive": 0, "busy": 0},
            "jobs": {"waiting": 0},
        }
    # Shards that fail for one cause are told once.
    failed = {(each.kind, each.error): each for each in plan.progress.values() if each.error}
    return {
        **queue,
        "owed": [
            {"kind": kind, "count": count}
            for kind, count in Counter(kind for kind, _ in kinds.owed(plan)).items()
        ],
        "failures": [
            {"kind": each.kind, "message": each.error, "attempts": each.attempts, "gave_up": each.abandoned}
            for each in failed.values()
        ]
        + [{"kind": "pin", "message": lost_pin, "attempts": 1, "gave_up": True}] * bool(lost_pin),
    }


def retry(services: Services, project: Project) -> None:
    with services.database.write() as connection:
        work.revive(connection, project_id=project.id)
    recover_models(services, project)
    dispatch.wake(services, project.id)
