"""Labels and model versions in the order of their commits, which the project's lock keeps that of their ids."""

from collections.abc import Sequence

from sqlalchemy import RowMapping, select

from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.tables import items, labels, model_versions, users


def labels_after(connection: Connection, project_id: int, label_id: int, limit: int) -> Sequence[RowMapping]:
    query = (
        select(labels, users.c.name.label("user"), items.c.id.label("item"))
        .join_from(labels, users)
        .join(items, (items.c.project_id == labels.c.project_id) & (items.c.position == labels.c.position))
        .where(labels.c.project_id == project_id, labels.c.id > label_id)
    )
    return connection.execute(query.order_by(labels.c.id).limit(limit)).mappings().all()


def versions_after(connection: Connection, project_id: int, version: int, limit: int) -> Sequence[RowMapping]:
    columns = model_versions.c["version", "created_at", "labels_used"]
    query = select(*columns).filter_by(project_id=project_id).where(model_versions.c.version > version)
    return connection.execute(query.order_by(model_versions.c.version).limit(limit)).mappings().all()
