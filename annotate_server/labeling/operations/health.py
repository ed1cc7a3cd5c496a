"""The state of a project's queue and background work, for the admin."""

from collections import Counter
from typing import Any

from annotate_server.errors import Unavailable
from annotate_server.labeling.services import Services
from annotate_server.labeling.work import dispatch
from annotate_server.labeling.work.plan import Plan
from annotate_server.queue import health
from annotate_server.store.sql import work
from annotate_server.store.sql.projects import Project


def of(services: Services, project: Project) -> dict[str, Any]:
    with services.database.read() as connection:
        plan = Plan.load(connection, project.id)
    try:
        ranked, leased = health.depth(services.redis, project.uid)
        queue = {
            "queue": {"reachable": True, "ranked": ranked, "leased": leased},
            "workers": health.workers(services.redis),
            "jobs": {"waiting": sum(each.jobs for each in health.backlogs(services.redis).values())},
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
            {"kind": kind, "count": count} for kind, count in Counter(kind for kind, _ in plan.owed).items()
        ],
        "failures": [
            {"kind": each.kind, "message": each.error, "attempts": each.attempts, "gave_up": each.abandoned}
            for each in failed.values()
        ],
    }


def retry(services: Services, project: Project) -> None:
    with services.database.write() as connection:
        work.revive(connection, project_id=project.id)
    dispatch.wake(services, project.id)
