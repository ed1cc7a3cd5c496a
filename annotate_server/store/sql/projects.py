"""Projects: their settings, and the counters that keep scans off the request path."""

import secrets
import time
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import bindparam, insert, select, update

from annotate_server.errors import NotFound
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.tables import projects


@dataclass(frozen=True)
class Project:
    id: int
    uid: str
    """Names the project's files and Redis keys, so that nothing left by another installation is mistaken."""
    name: str
    created_at: float
    multi_label: bool
    """An item may have several classes, or none."""
    strategy: str
    model: str
    encoder: str | None
    random_share: float
    reserve: float
    """Items with a key under this are held back for the audit sample."""
    batch_size: int
    lease_seconds: float
    seed: int
    guidelines: str
    suggestions: bool
    members_only: bool
    archived: bool
    deleted: bool
    measure: str | None
    positive_class_id: int | None
    target: dict[str, Any] | None
    overlap: int
    overlap_share: float
    overlap_audit_only: bool
    gold_share: float
    gold_count: int
    team_version: int
    """0 until there are votes to weigh. Rises with each change of the rules that turn votes into answers."""
    scale: dict[str, Any] | None
    """What was learned of the whole team: see `learning.votes.Scale`."""
    check_ordered_at: int | None
    """The change counter when a reviewer last asked for the labels to be checked."""
    ordered_random: int
    """Random picks that the admin ordered on top of the share, and that are not yet served."""
    item_count: int
    """All that ever arrived, so also the next item's position."""
    labeled_count: int
    withdrawn_count: int
    pool_version: int
    """Rises whenever an item becomes open, or the reserve changes. The queue then reloads its lists."""
    changes: int
    """Rises with everything that calls for a retrain."""
    changed_at: float
    encoder_joined: bool
    latest_version: int | None
    ranked_version: int | None
    pinned_version: int | None

    @property
    def pool_count(self) -> int:
        return self.item_count - self.withdrawn_count

    @property
    def served_version(self) -> int | None:
        """The model version that predicts. The latest one always picks."""
        return self.pinned_version or self.latest_version


_PROJECTS = select(*(projects.c[each.name] for each in fields(Project)))
_BY_NAME = _PROJECTS.where(projects.c.name == bindparam("name"))
_BY_ID = _PROJECTS.where(projects.c.id == bindparam("id"))
_LOCKED = _BY_ID.with_for_update(key_share=True)
_UPDATE = update(projects).where(projects.c.id == bindparam("project_id"))


def add(connection: Connection, **settings: Any) -> Project:
    row = {"uid": _new_uid(), "created_at": time.time(), **settings}
    return Project(**connection.execute(insert(projects).returning(projects), row).mappings().one())


def renew_uids(connection: Connection) -> None:
    for project_id in connection.scalars(select(projects.c.id)).all():
        connection.execute(_UPDATE, {"project_id": project_id, "uid": _new_uid()})


def _new_uid() -> str:
    return secrets.token_hex(8)


def named(connection: Connection, name: str) -> Project | None:
    row = connection.execute(_BY_NAME, {"name": name}).first()
    return Project(*row) if row else None


def every(connection: Connection) -> list[Project]:
    query = _PROJECTS.filter_by(deleted=False).order_by(projects.c.id)
    return [Project(*row) for row in connection.execute(query)]


def get(connection: Connection, project_id: int, lock: bool = False) -> Project:
    """With `lock`, other writers of the project wait until this transaction ends. Every write starts so."""
    row = connection.execute(_LOCKED if lock else _BY_ID, {"id": project_id}).first()
    if row is None or row.deleted:
        raise NotFound("The project has been deleted.")
    return Project(*row)


def change(connection: Connection, project: Project, **values: Any) -> None:
    connection.execute(_UPDATE, {"project_id": project.id, **values})


def retrain(connection: Connection, locked: Project, changes: int = 1, **values: Any) -> None:
    """Change the project, and record that its model is out of date."""
    change(connection, locked, changes=locked.changes + changes, changed_at=time.time(), **values)
