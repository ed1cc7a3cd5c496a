"""The append-only log of labels, and each person's current vote on an item."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import bindparam, delete, insert, select

from annotate_server.store.sql.answers import Pick
from annotate_server.store.sql.database import Connection, chunks, upsert
from annotate_server.store.sql.tables import LabelValue, labels, votes

Action = Literal["label", "skip", "undo", "flag"]
ReviewAction = Literal["decide", "dismiss", "reopen", "revert"]


class Label(NamedTuple):
    """One row of the log."""

    position: int
    user_id: int
    action: Action | ReviewAction
    value: LabelValue | None
    source: str
    pick: Pick
    drawn_from: int | None
    model_version: int | None
    key: str | None
    seconds: float | None
    comment: str | None
    created_at: float
    replaced: dict[str, Any] | None = None
    """For a reviewer's action, all that it takes to undo it."""


class Vote(NamedTuple):
    value: LabelValue | None
    """None is a skip."""
    label_id: int
    source: str


_APPEND = insert(labels).returning(labels.c.id, sort_by_parameter_order=True)
_WITH_KEYS = select(*(labels.c[name] for name in Label._fields)).where(
    labels.c.project_id == bindparam("project"),
    labels.c.user_id == bindparam("user"),
    labels.c.key.in_(bindparam("keys", expanding=True)),
)
_ON_ITEMS = (
    select(labels.c.id, *labels.c[Label._fields])
    .where(labels.c.project_id == bindparam("project"))
    .where(labels.c.position.in_(bindparam("positions", expanding=True)))
    .order_by(labels.c.position, labels.c.id)
)
_VOTES = select(votes.c.position, votes.c.user_id, *votes.c[Vote._fields]).where(
    votes.c.project_id == bindparam("project"), votes.c.position.in_(bindparam("positions", expanding=True))
)


def append(connection: Connection, project_id: int, new: Sequence[Label]) -> list[int]:
    """Returns the ids of the new rows, which rise in the order given."""
    rows = [{"project_id": project_id, **label._asdict()} for label in new]
    return list(connection.execute(_APPEND, rows).scalars())


def with_keys(connection: Connection, project_id: int, user_id: int, keys: Sequence[str]) -> dict[str, Label]:
    values: dict[str, Any] = {"project": project_id, "user": user_id}
    return {
        row.key: Label(*row)
        for part in chunks(keys)
        for row in connection.execute(_WITH_KEYS, {**values, "keys": part})
    }


def by_user(
    connection: Connection, project_id: int, user_id: int, positions: Sequence[int]
) -> dict[int, dict[int, Label]]:
    """A user's labels, skips, undos and flags on these items, by position and row id. Oldest first."""
    found: dict[int, dict[int, Label]] = defaultdict(dict)
    for part in chunks(positions):
        for row_id, *values in connection.execute(_ON_ITEMS, {"project": project_id, "positions": part}):
            # The user is matched in Python. In SQL the planner might scan all of that user's labels.
            if (row := Label(*values)).user_id == user_id and row.action in get_args(Action):
                found[row.position][row_id] = row
    return found


def votes_on(connection: Connection, project_id: int, positions: Sequence[int]) -> dict[int, dict[int, Vote]]:
    """The votes by item position and user id. An item without votes has an empty entry."""
    found: dict[int, dict[int, Vote]] = defaultdict(dict)
    for part in chunks(positions):
        for position, user_id, *vote in connection.execute(
            _VOTES, {"project": project_id, "positions": part}
        ):
            found[position][user_id] = Vote(*vote)
    return found


def set_votes(connection: Connection, project_id: int, user_id: int, cast: dict[int, Vote | None]) -> None:
    """Store one user's votes by item position. None withdraws the vote."""
    owner = {"project_id": project_id, "user_id": user_id}
    upsert(
        connection, votes, [{**owner, "position": at, **vote._asdict()} for at, vote in cast.items() if vote]
    )
    for part in chunks([position for position, vote in cast.items() if vote is None]):
        connection.execute(delete(votes).filter_by(**owner).where(votes.c.position.in_(part)))
