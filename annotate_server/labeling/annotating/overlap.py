"""Labeled items that are served again: those that want another opinion, and gold items."""

from annotate_server.labeling.services import Services
from annotate_server.labeling.work.plan import Plan
from annotate_server.queue import turns
from annotate_server.queue.leases import Supply
from annotate_server.store.sql import answers, teams
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.users import User


def labels_wanted(connection: Connection, project: Project) -> int | None:
    """How many more labels the labeled items want. None until a change of the rules has reached them all."""
    if project.settings.overlap == 1:
        return 0
    if Plan.load(connection, project.id).weighed_rules != project.learning.team_version:
        return None
    items, given = teams.awaiting_opinions(connection, project.id)
    return items * project.settings.overlap - given


def supply(services: Services, project: Project, user: User, gold: bool, limit: int) -> Supply:
    """The first that the user has not answered. The search starts where theirs last ended, so it never grows."""
    # Reviewers and admins can look gold answers up.
    if not (
        project.counts.gold and project.settings.gold_share and user.role == "annotator"
        if gold
        else project.settings.overlap > 1
    ):
        return Supply(complete=True)
    before = turns.passed(services.redis, project.uid, user.id, gold)
    with services.database.read() as connection:
        found = answers.in_turn(connection, project.id, user.id, gold, before, limit)
    # New turns are numbered from the project's count of changes, so none can come below it later.
    if (passed := min(found.values(), default=project.learning.changes + 1) - 1) > before:
        turns.set_passed(services.redis, project.uid, user.id, gold, passed)
    return Supply(found, len(found) < limit)
