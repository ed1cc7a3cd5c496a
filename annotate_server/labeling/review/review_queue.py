"""What waits for a reviewer. The model's opinion is shown only on suspects, of which none is an audit item."""

from collections.abc import Sequence
from typing import Any, get_args

from annotate_server import tasks
from annotate_server.errors import NotFound
from annotate_server.labeling.review.trail import Trail, undoable
from annotate_server.labeling.services import Services
from annotate_server.labeling.work import kinds
from annotate_server.labeling.work.plan import Plan
from annotate_server.store.sql import answers, doubts, history, items, labels, teams
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.doubts import Reason
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.users import User

REASONS: tuple[Reason, ...] = get_args(Reason)


def head(services: Services, project: Project, user: User, reason: str | None, page: range) -> dict[str, Any]:
    """A page of the items for one reason, or for any but "unlikely". The reason "gold" lists the gold items."""
    with services.database.read() as connection:
        plan, limit = Plan.load(connection, project.id), page.stop + 1
        positions = answers.gold_positions(connection, project.id, limit) if reason == "gold" else []
        for each in REASONS:
            if each == reason or (reason is None and each != "unlikely"):
                positions += doubts.head(connection, project.id, each, limit)
        positions = list(dict.fromkeys(positions))
        counts = dict.fromkeys(REASONS, 0) | doubts.counts(connection, project.id)
        return {
            "items": _described(connection, project, positions[page.start : page.stop]),
            "next": page.stop if len(positions) > page.stop else None,
            "counts": {**counts, "gold": plan.project.counts.gold},
            "check": _check(plan),
            "undoable": undoable(connection, project.id, user.id),
        }


def one(services: Services, project: Project, item_id: str) -> dict[str, Any]:
    with services.database.read() as connection:
        if not (item := items.with_ids(connection, project.id, [item_id]).get(item_id)):
            raise NotFound(f'The project "{project.name}" has no item "{item_id}".')
        return _described(connection, project, [item.position])[0]


def _check(plan: Plan) -> dict[str, Any]:
    progress = plan.of("check")
    state = "failed" if progress.error else "done" if progress.done else "never"
    return {
        "state": "running" if kinds.owed(plan, ["check"]) else state,
        "ended_at": progress.ended_at or None,
        "error": progress.error,
    }


def _described(connection: Connection, project: Project, positions: Sequence[int]) -> list[dict[str, Any]]:
    task, found = tasks.of(connection, project), items.at(connection, project.id, positions)
    given, doubted = (
        answers.at(connection, project.id, positions),
        doubts.at(connection, project.id, positions),
    )
    votes = labels.votes_on(connection, project.id, positions)
    team = teams.among(connection, project.id, {user for each in votes.values() for user in each})
    logs, described = history.at(connection, project.id, positions), []
    for at in positions:
        answer, log, trail = given.get(at), logs[at], Trail(logs[at])
        standing = {vote.label_id for vote in votes[at].values()}
        open_doubts = {each.reason: each for each in doubted[at] if not each.settled}
        suspect = open_doubts.get("suspect") or open_doubts.get("unlikely")
        described.append(
            {
                "id": found[at].id,
                "data": found[at].data,
                "label": task.show(answer.value if answer else None),
                "decided": bool(answer and answer.decided),
                "decided_by": trail.ruling["user"] if answer and answer.decided and trail.ruling else None,
                "revision": trail.revision,
                "gold": bool(answer and answer.gold),
                "reasons": [each for each in REASONS if each in open_doubts],
                "votes": [
                    {
                        "user": row["user"],
                        "label": task.show(row["value"]),
                        "comment": row["comment"],
                        "set_aside": row["user_id"] in team and team[row["user_id"]].set_aside,
                    }
                    for row in log
                    if row["id"] in standing
                ],
                "flags": trail.flags,
                "suggestion": {"label": task.show(suspect.value), "confidence": suspect.confidence}
                if suspect and suspect.value
                else None,
            }
        )
    return described
