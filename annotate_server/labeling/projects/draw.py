"""How far a project's random draw has come. It only grows.

Random picks show the way, and their answers keep the record. When the whole reserve has been dealt with, as after
the import of a labeled file, no pick shows that. It is then stored before anything can make it untrue.
"""

import numpy as np

from annotate_server.learning.audit import Draw
from annotate_server.store.sql import answers, imports, projects
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.projects import Project


def of(connection: Connection, project: Project) -> Draw:
    """With a random share of 0 there is no audit sample."""
    marks = [*answers.random_picks(connection, project.id), *_completions(connection, project)]
    marks = marks if project.settings.random_share else []
    return Draw(np.array([order for order, _ in marks]), np.array([size for _, size in marks], int))


def keep(connection: Connection, project: Project) -> None:
    """Call this with the project locked, before items come, go or open again, and before the reserve changes."""
    now = projects.get(connection, project.id)
    if (marks := _completions(connection, now)) != (now.learning.completed_draws or []):
        projects.set_learning(connection, now, completed_draws=marks)


def reopened(connection: Connection, project: Project) -> int:
    """How many items of a completed draw lack a label again, after an undo or a withdrawal that was taken back."""
    marks = project.learning.completed_draws or []
    return len(
        {at for order, size in marks for at in answers.lacking(connection, project.id, order, int(size))}
    )


def _completions(connection: Connection, project: Project) -> list[list[float]]:
    """Each is a draw order and a pool size: all of those items under that order were labeled or skipped."""
    marks, end, size = (
        project.learning.completed_draws or [],
        project.settings.reserve or 1.0,
        project.counts.items,
    )
    if not project.counts.labeled or answers.lacking(connection, project.id, end, size, limit=1):
        return marks
    # A file is stored in parts, and where one part ends must make no difference.
    if any(each.added for each in imports.matching(connection, project.id, state="running")):
        return marks
    return [*(mark for mark in marks if mark[0] > end), [end, size]]
