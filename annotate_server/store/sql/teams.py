"""What a project knows of the people who label it: how reliable each is, and whose labels are set aside."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select

from annotate_server.store.sql.database import Connection, chunks, upsert
from annotate_server.store.sql.labels import Vote
from annotate_server.store.sql.tables import answers, labels, teammates, votes
from annotate_server.store.sql.withdrawals import spared


class Teammate(NamedTuple):
    set_aside: bool = False
    reliability: dict[str, Any] | None = None


_TEAM = select(teammates.c.user_id, teammates.c.set_aside, teammates.c.reliability).where(
    teammates.c.project_id == bindparam("project")
)
_SOME = _TEAM.where(teammates.c.user_id.in_(bindparam("users", expanding=True)))


def every(connection: Connection, project_id: int) -> dict[int, Teammate]:
    return {user: Teammate(*rest) for user, *rest in connection.execute(_TEAM, {"project": project_id})}


def among(connection: Connection, project_id: int, user_ids: Collection[int]) -> dict[int, Teammate]:
    parts = ({"project": project_id, "users": part} for part in chunks(list(user_ids)))
    return {user: Teammate(*rest) for values in parts for user, *rest in connection.execute(_SOME, values)}


def put(connection: Connection, project_id: int, team: Mapping[int, Teammate]) -> None:
    rows = [{"project_id": project_id, "user_id": user, **each._asdict()} for user, each in team.items()]
    upsert(connection, teammates, rows)


def votes_of(connection: Connection, project_id: int, compared_only: bool) -> dict[int, dict[int, Vote]]:
    """By position and user id. An item is compared if it is in the pool, and has two votes or is gold."""
    query = select(votes.c.position, votes.c.user_id, *votes.c[Vote._fields])
    query = query.where(votes.c.project_id == project_id)
    if compared_only:
        other = votes.alias()
        same_item = other.c.project_id == votes.c.project_id, other.c.position == votes.c.position
        gold = select(answers.c.position).filter_by(project_id=project_id, gold=True)
        query = query.where(
            select(other).where(*same_item, other.c.user_id != votes.c.user_id).exists()
            | votes.c.position.in_(gold),
            spared(votes),
        )
    found: dict[int, dict[int, Vote]] = defaultdict(dict)
    for position, user_id, *vote in connection.execute(query.order_by(votes.c.position)):
        found[position][user_id] = Vote(*vote)
    return found


def awaiting_opinions(connection: Connection, project_id: int) -> tuple[int, int]:
    """How many labeled items want another opinion, and how many labels that count they have together."""
    waiting = select(answers.c.position).filter_by(project_id=project_id, gold=False)
    waiting = waiting.where(answers.c.turn > 0, spared(answers))
    aside = select(teammates.c.user_id).filter_by(project_id=project_id, set_aside=True)
    counted = votes.c.position.in_(waiting), votes.c.value.is_not(None), votes.c.user_id.not_in(aside)
    query = select(func.count(votes.c.position.distinct()), func.count())
    items, given = connection.execute(query.where(votes.c.project_id == project_id, *counted)).one()
    return items, given


def latest_seconds(connection: Connection, project_id: int, user_id: int, limit: int) -> Sequence[float]:
    """How long a user's latest labels took, where that was sent."""
    query = (
        select(labels.c.seconds)
        .join_from(votes, labels, labels.c.id == votes.c.label_id)
        .where(votes.c.project_id == project_id, votes.c.user_id == user_id, votes.c.value.is_not(None))
    )
    found = connection.execute(query.order_by(votes.c.label_id.desc()).limit(limit)).scalars()
    return [seconds for seconds in found if seconds is not None]
