"""A project's columns. They are only ever added, so features that exist stay valid."""

from collections.abc import Mapping

from sqlalchemy import select

from annotate_server.predicting.inputs.columns import Column, Kind
from annotate_server.store.sql.database import Connection, upsert
from annotate_server.store.sql.tables import columns


def kinds(connection: Connection, project_id: int) -> dict[str, Kind | None]:
    """Every column in order of first appearance. The kind is None while it has only been empty."""
    query = (
        select(columns.c.name, columns.c.kind).filter_by(project_id=project_id).order_by(columns.c.position)
    )
    return dict(connection.execute(query).all())


def learned(connection: Connection, project_id: int) -> list[Column]:
    """The columns that have a kind, in the order of their features."""
    query = select(columns.c.name, columns.c.kind, columns.c.length).filter_by(project_id=project_id)
    query = query.where(columns.c.slot >= 0)
    return [Column(*row) for row in connection.execute(query.order_by(columns.c.slot))]


def with_text(connection: Connection, project_id: int) -> bool:
    query = select(columns.c.name).filter_by(project_id=project_id, kind="text").limit(1)
    return connection.execute(query).first() is not None


def register(
    connection: Connection, project_id: int, seen: Mapping[str, Kind | None], lengths: Mapping[str, int]
) -> None:
    """Add the columns that are new, and give a kind to those that had none. A kind never changes."""
    known = kinds(connection, project_id)
    slot = sum(kind is not None for kind in known.values())
    rows = []
    for position, name in enumerate({**known, **seen}):
        kind = seen.get(name)
        if name not in known or (kind and not known[name]):
            place = {"project_id": project_id, "position": position, "slot": slot if kind else None}
            rows.append({**place, "name": name, "kind": kind, "length": lengths.get(name, 0)})
            slot += kind is not None
    upsert(connection, columns, rows)
