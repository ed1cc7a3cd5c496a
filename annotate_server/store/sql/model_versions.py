"""The record of every model that a project has had."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, insert, select, update

from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.tables import model_versions


@dataclass(frozen=True)
class ModelVersion:
    project_id: int
    version: int
    created_at: float
    model: str
    strategy: str
    labels_used: int
    audit_size: int
    item_count: int
    seconds: float
    has_file: bool
    class_ids: list[int]
    """The class that each column of the model's probabilities stands for."""
    report: dict[str, Any]
    error: str | None = None
    """Why its file can't be read."""

    @property
    def available(self) -> bool:
        return self.has_file and not self.error


def add(connection: Connection, record: ModelVersion) -> None:
    connection.execute(insert(model_versions), vars(record))


def get(connection: Connection, project_id: int, version: int | None) -> ModelVersion | None:
    query = select(model_versions).filter_by(project_id=project_id, version=version)
    row = connection.execute(query).mappings().first()
    return ModelVersion(**row) if row else None


def labels_used(connection: Connection, project_id: int, version: int | None) -> int:
    query = select(model_versions.c.labels_used).filter_by(project_id=project_id, version=version)
    return connection.execute(query).scalar() or 0


def next_number(connection: Connection, project_id: int) -> int:
    highest = select(func.max(model_versions.c.version)).filter_by(project_id=project_id)
    return (connection.execute(highest).scalar() or 0) + 1


def usable(connection: Connection, project_id: int) -> dict[int, int]:
    """The labels used by each version whose file is kept and has no error, oldest first."""
    query = select(model_versions.c.version, model_versions.c.labels_used).filter_by(
        project_id=project_id, has_file=True, error=None
    )
    return dict(connection.execute(query.order_by(model_versions.c.version)).all())


def errors(connection: Connection, project_id: int) -> dict[int, str]:
    """Why each version that was set aside can't be used."""
    query = select(model_versions.c.version, model_versions.c.error).filter_by(project_id=project_id)
    return dict(connection.execute(query.where(model_versions.c.error.is_not(None))).all())


def set_error(
    connection: Connection, project_id: int, version: int, error: str | None, has_file: bool
) -> None:
    """A version whose file was deleted as outdated stays as it is."""
    query = update(model_versions).filter_by(project_id=project_id, version=version)
    query = query.where(model_versions.c.has_file | model_versions.c.error.is_not(None))
    connection.execute(query.values(error=error, has_file=has_file))


def forget_files(connection: Connection, project_id: int, versions: Collection[int]) -> None:
    query = (
        update(model_versions).filter_by(project_id=project_id).where(model_versions.c.version.in_(versions))
    )
    connection.execute(query.values(has_file=False))
