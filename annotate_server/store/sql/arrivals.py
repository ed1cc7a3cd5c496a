"""When a project's items arrived, and how the recent ones compared with the rest."""

from typing import Any

from sqlalchemy import select

from annotate_server.store.sql.database import Connection, upsert
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.tables import comparisons, items, model_versions


def first_during_labeling(connection: Connection, project: Project, start: int) -> int:
    """The first position from `start` on of an item that came after the first model, or the end of the pool."""
    began = select(model_versions.c.created_at).filter_by(project_id=project.id, version=1).scalar_subquery()
    query = select(items.c.position).filter_by(project_id=project.id)
    query = query.where(items.c.position >= start, items.c.created_at > began).order_by(items.c.position)
    found = connection.execute(query.limit(1)).scalar()
    return project.counts.items if found is None else found


def comparison(connection: Connection, project_id: int) -> dict[str, Any] | None:
    return connection.execute(select(comparisons.c.report).filter_by(project_id=project_id)).scalar()


def put_comparison(connection: Connection, project_id: int, report: dict[str, Any]) -> None:
    upsert(connection, comparisons, [{"project_id": project_id, "report": report}])
