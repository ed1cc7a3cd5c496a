"""Looks through a project's model versions without reading more reports than are needed."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, and_, select, true

from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.model_versions import ModelVersion
from annotate_server.store.sql.tables import model_versions

_VERSION = model_versions.c.version


def numbers(connection: Connection, project_id: int) -> list[int]:
    query = select(_VERSION).filter_by(project_id=project_id).order_by(_VERSION)
    return list(connection.execute(query).scalars())


def some(connection: Connection, project_id: int, versions: Sequence[int]) -> list[ModelVersion]:
    """Oldest first."""
    return _found(connection, project_id, _VERSION.in_(versions), _VERSION.asc(), len(versions))


def newest(
    connection: Connection, project_id: int, before: int | None, limit: int, with_file: bool
) -> list[ModelVersion]:
    where = and_(
        true() if before is None else before > _VERSION,
        model_versions.c.has_file & model_versions.c.error.is_(None) if with_file else true(),
    )
    return _found(connection, project_id, where, _VERSION.desc(), limit)


def last_with_labels(connection: Connection, project_id: int, at_most: int) -> ModelVersion | None:
    found = _found(connection, project_id, model_versions.c.labels_used <= at_most, _VERSION.desc(), 1)
    return next(iter(found), None)


def first_with_audit_size(connection: Connection, project_id: int, sizes: range) -> ModelVersion | None:
    within = model_versions.c.audit_size.between(sizes.start, sizes.stop - 1)
    return next(iter(_found(connection, project_id, within, _VERSION.asc(), 1)), None)


def _found(
    connection: Connection, project_id: int, where: ColumnElement[bool], order: ColumnElement[int], limit: int
) -> list[ModelVersion]:
    query = select(model_versions).filter_by(project_id=project_id).where(where).order_by(order).limit(limit)
    return [ModelVersion(**row) for row in connection.execute(query).mappings()]
