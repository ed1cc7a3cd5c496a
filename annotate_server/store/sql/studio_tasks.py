"""Label Studio's tasks as they were last read, and the item that each stands for."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select, delete, exists, func, or_, select

from annotate_server.store.sql.database import Connection, chunks, upsert
from annotate_server.store.sql.tables import answers, items, studio_tasks


class Opinion(NamedTuple):
    """What one annotator says about a task."""

    at: str
    classes: list[str]
    """Empty for a skip."""
    comment: str | None = None
    seconds: float | None = None


class Task(NamedTuple):
    id: int
    origin: str
    digest: str
    """Of the task's creation time and what it shows, since ids are reused and data is edited."""
    position: int | None
    """None if the task can't be an item."""
    votes: dict[str, Opinion]
    """By the annotator's email address."""
    unusable: int = 0
    pick: Any = None
    """Why the task was last put in the head, if it ever was."""
    model_version: int | None = None


class Totals(NamedTuple):
    tasks: int
    refused: int
    unusable: int


_TASKS = select(*(studio_tasks.c[name] for name in Task._fields)).order_by(studio_tasks.c.id)
_HAS_TASK = exists().where(
    studio_tasks.c.project_id == items.c.project_id, studio_tasks.c.position == items.c.position
)
_IS_ANSWER = or_(answers.c.class_ids.is_not(None), answers.c.skipped)
_ANSWERED = exists().where(
    answers.c.project_id == items.c.project_id,
    answers.c.position == items.c.position,
    _IS_ANSWER,
)


def with_ids(connection: Connection, project_id: int, ids: Sequence[int]) -> dict[int, Task]:
    queries = (_TASKS.where(studio_tasks.c.id.in_(part)) for part in chunks(ids))
    return {task.id: task for task in _loaded(connection, project_id, queries)}


def at(connection: Connection, project_id: int, positions: Sequence[int]) -> list[Task]:
    queries = (_TASKS.where(studio_tasks.c.position.in_(part)) for part in chunks(positions))
    return _loaded(connection, project_id, queries)


def ids_between(connection: Connection, project_id: int, after: int, last: int | None) -> list[int]:
    query = select(studio_tasks.c.id).filter_by(project_id=project_id).where(studio_tasks.c.id > after)
    return list(connection.scalars(query if last is None else query.where(studio_tasks.c.id <= last)))


def totals(connection: Connection, project_id: int) -> Totals:
    query = select(func.count(), func.count(studio_tasks.c.position), func.sum(studio_tasks.c.unusable))
    tasks, placed, unusable = connection.execute(query.filter_by(project_id=project_id)).one()
    return Totals(tasks, tasks - placed, unusable or 0)


def put(connection: Connection, project_id: int, tasks: Iterable[Task]) -> None:
    upsert(connection, studio_tasks, [{"project_id": project_id, **task._asdict()} for task in tasks])


def remove(connection: Connection, project_id: int, ids: Sequence[int]) -> None:
    for part in chunks(ids):
        connection.execute(
            delete(studio_tasks).filter_by(project_id=project_id).where(studio_tasks.c.id.in_(part))
        )


def forget_others(connection: Connection, project_id: int, origin: str) -> None:
    """The labels that came from another Label Studio project stay as they are."""
    connection.execute(
        delete(studio_tasks).filter_by(project_id=project_id).where(studio_tasks.c.origin != origin)
    )


def waiting(
    connection: Connection, project_id: int, keys: tuple[float, float], limit: int, need_task: bool = False
) -> dict[int, float]:
    """The keys by position of the items in a range of keys that nobody has answered, lowest first."""
    query = _waiting(project_id, need_task).where(items.c.key >= keys[0], items.c.key < keys[1])
    return dict(connection.execute(query.order_by(items.c.key).limit(limit)).all())


def still_waiting(
    connection: Connection, project_id: int, positions: Sequence[int], need_task: bool = False
) -> list[int]:
    """Those of the items that nobody has answered, in the order given."""
    queries = (
        _waiting(project_id, need_task).where(items.c.position.in_(part)) for part in chunks(positions)
    )
    found = {position for query in queries for position in connection.scalars(query)}
    return [position for position in positions if position in found]


def lacks_any(connection: Connection, project_id: int) -> bool:
    """Whether an item that wants a label has no task."""
    return connection.execute(_waiting(project_id, False).where(~_HAS_TASK).limit(1)).first() is not None


def answered_under(connection: Connection, project_id: int, key: float) -> int:
    query = select(func.count()).where(answers.c.project_id == project_id, answers.c.key < key, _IS_ANSWER)
    return connection.execute(query).scalar_one()


def _waiting(project_id: int, need_task: bool) -> Select:
    query = select(items.c.position, items.c.key).filter_by(project_id=project_id, is_open=True)
    return query.where(~_ANSWERED, *[_HAS_TASK] * need_task)


def _loaded(connection: Connection, project_id: int, queries: Iterable[Select]) -> list[Task]:
    tasks = (
        Task(*row) for query in queries for row in connection.execute(query.filter_by(project_id=project_id))
    )
    return [
        task._replace(votes={name: Opinion(*vote) for name, vote in task.votes.items()}) for task in tasks
    ]
