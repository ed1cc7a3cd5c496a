"""The items that have been taken out of a pool. They keep their position and their labels."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Table, delete, exists, insert, select

from annotate_server.store.sql.database import Connection, chunks
from annotate_server.store.sql.tables import withdrawals


def spared(table: Table) -> ColumnElement[bool]:
    """The condition that a row of this table is not about a withdrawn item."""
    same = withdrawals.c.project_id == table.c.project_id, withdrawals.c.position == table.c.position
    return ~exists().where(*same)


def within(connection: Connection, project_id: int, span: range) -> set[int]:
    query = select(withdrawals.c.position).filter_by(project_id=project_id)
    return set(
        connection.execute(query.where(withdrawals.c.position.between(span.start, span.stop - 1))).scalars()
    )


def among(connection: Connection, project_id: int, positions: Sequence[int]) -> set[int]:
    query = select(withdrawals.c.position).filter_by(project_id=project_id)
    parts = (query.where(withdrawals.c.position.in_(part)) for part in chunks(positions))
    return {position for part in parts for position in connection.execute(part).scalars()}


def add(connection: Connection, project_id: int, positions: Sequence[int]) -> None:
    connection.execute(insert(withdrawals), [{"project_id": project_id, "position": at} for at in positions])


def remove(connection: Connection, project_id: int, positions: Sequence[int]) -> None:
    for part in chunks(positions):
        connection.execute(
            delete(withdrawals).filter_by(project_id=project_id).where(withdrawals.c.position.in_(part))
        )
