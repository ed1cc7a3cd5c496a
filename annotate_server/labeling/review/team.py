"""How well a project's people agree and how each of them does, and setting one person's labels aside."""

import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any

from annotate_server import tasks
from annotate_server.errors import NotFound
from annotate_server.labeling.annotating.tallying import Rules, Votes
from annotate_server.labeling.services import Services
from annotate_server.labeling.work import dispatch
from annotate_server.labeling.work.plan import Plan
from annotate_server.learning import agreement
from annotate_server.learning.votes import Reliability
from annotate_server.store.sql import answers, history, projects, teams, users
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.teams import Teammate

MOST_PAIRS = 200
TIMED_LABELS = 500


def report(services: Services, project: Project) -> dict[str, Any]:
    """Cost: linear in the votes. Labels that are set aside count only in their own annotator's row."""
    with services.database.read() as connection:
        project = projects.get(connection, project.id)
        task, votes = tasks.of(connection, project), teams.votes_of(connection, project.id, True)
        rules = Rules(connection, project, task, votes.values())
        annotators = _annotators(connection, project, rules, votes)
        outdated = Plan.load(connection, project.id).weighed_rules != project.learning.team_version
    shared = {at: ballot for at, each in votes.items() if len(ballot := rules.ballot(each)) > 1}
    alpha = agreement.alpha((ballot.values() for ballot in shared.values()), interval=True)
    by_class = agreement.by_class(
        [task.classes_in(votes[at][user].value) for user in ballot] for at, ballot in shared.items()
    )
    names = {each["id"]: each["name"] for each in annotators}
    return {
        "items": len(shared),
        "alpha": alpha._asdict() if alpha else None,
        "summary": _summary(alpha, len(shared)),
        "classes": [
            {"name": each.name, **by_class[each.id]._asdict()}
            for each in task.classes.live
            if each.id in by_class
        ],
        "pairs": [
            {**pair._asdict(), "people": [names[user] for user in pair.people]}
            for pair in agreement.by_pair(list(shared.values()), MOST_PAIRS)
        ],
        "annotators": annotators,
        "outdated": outdated,
    }


def set_aside(services: Services, project: Project, user_id: int, aside: bool) -> None:
    """The answers follow in the background, so that nobody's labels wait for thousands to be rewritten."""
    with services.database.write() as connection:
        project = projects.lock_for_writing(connection, project)
        if users.get(connection, user_id) is None:
            raise NotFound(f"There is no user {user_id}.")
        before = teams.among(connection, project.id, [user_id]).get(user_id, Teammate())
        if before.set_aside != aside:
            teams.put(connection, project.id, {user_id: before._replace(set_aside=aside)})
            projects.set_learning(connection, project, team_version=project.learning.team_version + 1)
    dispatch.wake(services, project.id)


def _annotators(
    connection: Connection, project: Project, rules: Rules, votes: Mapping[int, Votes]
) -> list[dict[str, Any]]:
    """The most reliable first, and then those of whom nothing is known."""
    gold = answers.at(
        connection, project.id, answers.gold_positions(connection, project.id, project.counts.gold)
    )
    tried, right = Counter[int](), Counter[int]()
    for at, answer in gold.items():
        for user, vote in votes.get(at, {}).items():
            if vote.value is not None:
                tried[user] += 1
                right[user] += rules.identity(vote.value) == rules.identity(answer.value)
    team, rows = teams.every(connection, project.id), []
    for person in history.by_user(connection, project.id):
        user = person["id"]
        teammate = team.get(user, Teammate())
        learned = Reliability(**teammate.reliability) if teammate.reliability else None
        low, high = learned.interval if learned else (None, None)
        seconds = teams.latest_seconds(connection, project.id, user, TIMED_LABELS)
        rows.append(
            {
                **person,
                "set_aside": teammate.set_aside,
                "reliability": learned.accuracy if learned else None,
                "reliability_low": low,
                "reliability_high": high,
                "median_seconds": statistics.median(seconds) if seconds else None,
                "gold_items": tried[user],
                "gold_accuracy": right[user] / tried[user] if tried[user] else None,
            }
        )
    rows.sort(key=lambda row: -(row["reliability"] or 0))
    return [{**row, "rank": rank if row["reliability"] else None} for rank, row in enumerate(rows, 1)]


def _summary(alpha: agreement.Alpha | None, items: int) -> str:
    """The bounds of 0.8 and 0.667 are Krippendorff's."""
    if not items:
        return "No item has labels from two people yet. Set an overlap to measure agreement."
    if alpha is None:
        return "Everyone chose the same class on every shared item, which says nothing about agreement."
    if items < agreement.FEWEST_ITEMS:
        return f"With fewer than {agreement.FEWEST_ITEMS} shared items, alpha says little."
    if alpha.value >= 0.8:
        return "People agree well enough to rely on their labels."
    if alpha.value >= 0.667:
        return "People agree only fairly well. The classes with the lowest alpha may need clearer guidelines."
    return "People often disagree. Look for one annotator who stands out, or for classes that are unclear."
