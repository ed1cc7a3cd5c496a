"""The review queue: the reasons for which a reviewer should look at an item."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import delete, func, select, update

from annotate_server.store.sql.database import Connection, chunks, upsert
from annotate_server.store.sql.tables import LabelValue, doubts
from annotate_server.store.sql.withdrawals import spared

Reason = Literal["flag", "tie", "disagreement", "suspect", "unlikely"]
"""In the order of the queue. The last is in it only on request."""
BY_THE_MODEL: tuple[Reason, ...] = ("suspect", "unlikely")
"""The model prefers another label. Those past the estimated number of wrong labels are unlikely to be wrong."""


class Doubt(NamedTuple):
    position: int
    reason: Reason
    place: float
    """Lower goes first, among those of one reason."""
    value: LabelValue | None = None
    """For a suspect, the label that the model prefers."""
    confidence: float | None = None
    settled: bool = False
    """Kept, so that undoing a decision brings the doubt back."""


def put(connection: Connection, project_id: int, new: Sequence[Doubt]) -> None:
    upsert(connection, doubts, [{"project_id": project_id, **doubt._asdict()} for doubt in new])


def remove(connection: Connection, project_id: int, positions: Sequence[int], *reasons: Reason) -> None:
    for part in chunks(positions):
        chosen = doubts.c.position.in_(part), doubts.c.reason.in_(reasons)
        connection.execute(delete(doubts).filter_by(project_id=project_id).where(*chosen))


def remove_suspects(connection: Connection, project_id: int) -> None:
    connection.execute(
        delete(doubts).filter_by(project_id=project_id).where(doubts.c.reason.in_(BY_THE_MODEL))
    )


def settle(
    connection: Connection, project_id: int, position: int, reasons: Collection[Reason], settled: bool
) -> None:
    chosen = update(doubts).filter_by(project_id=project_id, position=position)
    connection.execute(chosen.where(doubts.c.reason.in_(reasons)).values(settled=settled))


def at(connection: Connection, project_id: int, positions: Sequence[int]) -> dict[int, list[Doubt]]:
    """Settled ones too. An item without doubts has an empty entry."""
    query = select(*doubts.c[Doubt._fields]).filter_by(project_id=project_id)
    found: dict[int, list[Doubt]] = defaultdict(list)
    for part in chunks(positions):
        for row in connection.execute(query.where(doubts.c.position.in_(part))):
            found[row.position].append(Doubt(*row))
    return found


def head(connection: Connection, project_id: int, reason: Reason, limit: int) -> Sequence[int]:
    query = select(doubts.c.position).filter_by(project_id=project_id, settled=False, reason=reason)
    query = query.where(spared(doubts)).order_by(doubts.c.place, doubts.c.position).limit(limit)
    return connection.execute(query).scalars().all()


def counts(connection: Connection, project_id: int) -> dict[Reason, int]:
    query = select(doubts.c.reason, func.count()).filter_by(project_id=project_id, settled=False)
    return dict(connection.execute(query.where(spared(doubts)).group_by(doubts.c.reason)).all())
