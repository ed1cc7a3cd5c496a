"""What an item's history says about its review: which actions stand, and what a reviewer must have seen."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from annotate_server.store.sql import history
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.labels import ReviewAction

Row = Mapping[Any, Any]
MOST_UNDOABLE = 100


class Trail:
    def __init__(self, log: Sequence[Row]) -> None:
        self.flags = [row for row in log if row["action"] == "flag"]
        self.standing: list[Row] = []
        """Reviewers' actions, oldest first. A revert always takes back the last one."""
        for row in log:
            if row["action"] == "revert":
                self.standing.pop()
            elif row["action"] in get_args(ReviewAction):
                self.standing.append(row)

    @property
    def ruling(self) -> Row | None:
        """The action that last decided or reopened the item."""
        return next((row for row in reversed(self.standing) if row["action"] != "dismiss"), None)

    @property
    def revision(self) -> int:
        """Changes with each ruling and each flag.

        An undo brings the earlier number back, so a page can go on deciding before its undo has been sent.
        """
        return max((row["id"] for row in (self.ruling, *self.flags) if row), default=0)


def undoable(connection: Connection, project_id: int, user_id: int) -> list[Row]:
    """A reviewer's latest actions that stand, newest first, up to the first that a colleague has acted on since."""
    latest = history.latest_reviews(connection, project_id, user_id, MOST_UNDOABLE)
    logs = history.at(connection, project_id, [row["position"] for row in latest])
    standing = {at: [row["id"] for row in Trail(log).standing] for at, log in logs.items()}
    found: list[Row] = []
    for row in latest:
        stack = standing[row["position"]]
        if row["id"] in stack:
            if stack.pop() != row["id"]:
                break
            found.append(row)
    return found
