"""How far each piece of background work has come. What is owed follows from this, never from a job."""

from typing import NamedTuple

from sqlalchemy import bindparam, select, update

from annotate_server.store.sql.database import Connection, upsert
from annotate_server.store.sql.tables import work


class Progress(NamedTuple):
    kind: str
    part: int
    done: str | None = None
    """The goal that was last reached."""
    attempted: str | None = None
    """The goal of the attempt that runs, or that failed last."""
    attempts: int = 0
    error: str | None = None
    abandoned: bool = False
    ended_at: float = 0.0


_OF_PROJECT = select(*(work.c[name] for name in Progress._fields)).where(
    work.c.project_id == bindparam("project")
)


def of(connection: Connection, project_id: int) -> dict[tuple[str, int], Progress]:
    return {
        (row.kind, row.part): Progress(*row)
        for row in connection.execute(_OF_PROJECT, {"project": project_id})
    }


def put(connection: Connection, project_id: int, progress: Progress) -> None:
    upsert(connection, work, [{"project_id": project_id, **progress._asdict()}])


def forget(connection: Connection, project_id: int, kind: str, part: int = 0) -> None:
    """The result is gone, so the work is owed again."""
    connection.execute(update(work).filter_by(project_id=project_id, kind=kind, part=part).values(done=None))


def revive(connection: Connection, **only: int) -> None:
    """Give a new start to all work that has failed, or that a stop has cut off."""
    connection.execute(
        update(work).filter_by(**only).where(work.c.attempts > 0).values(abandoned=False, attempts=0)
    )
