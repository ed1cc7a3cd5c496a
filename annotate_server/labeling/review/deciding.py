"""Reviewers' decisions. Each is a row of the log, like a label, and outweighs every vote."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from annotate_server import tasks
from annotate_server.errors import InvalidInput
from annotate_server.files.labels import Shown
from annotate_server.labeling.annotating import submitting, tallying
from annotate_server.labeling.services import Services
from annotate_server.labeling.work import dispatch
from annotate_server.store.sql import answers, doubts, labels
from annotate_server.store.sql.answers import Answer
from annotate_server.store.sql.doubts import Doubt, Reason
from annotate_server.store.sql.labels import Label, ReviewAction
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.tables import LabelValue
from annotate_server.store.sql.users import User

SOURCE = "review"
_KEPT: tuple[Reason, ...] = ("flag", *doubts.BY_THE_MODEL)  # disputes follow from the votes


@dataclass(frozen=True)
class Decision:
    item: str
    action: ReviewAction = "decide"
    label: Shown | None = None
    gold: bool | None = None
    """None leaves it as it is."""
    comment: str | None = None


def submit(services: Services, project: Project, user: User, decisions: Sequence[Decision]) -> int:
    """Store all of the decisions or none. Returns how many changed anything."""
    if len({each.item for each in decisions}) < len(decisions):
        raise InvalidInput("An item may come only once in a request.")
    with services.database.write() as connection:
        project = submitting.lock_for_writing(connection, project)
        named = submitting.items_named(connection, project, [each.item for each in decisions])
        positions = [item.position for item in named.values()]
        task, votes = tasks.of(connection, project), labels.votes_on(connection, project.id, positions)
        before, doubted = (each.at(connection, project.id, positions) for each in (answers, doubts))
        rules, after, rows = tallying.Rules(connection, project, task, votes.values()), {}, []
        for decision in decisions:
            item = named[decision.item]
            at = item.position
            old = before.get(at) or Answer(at, None, item.draw_order, SOURCE, "none", None, False)
            value = None if decision.label is None else task.parse(decision.label)
            new = _applied(rules, decision, value, old, votes[at], doubted[at])
            reasons, settled = (
                _KEPT[:1] if decision.action == "dismiss" else _KEPT,
                decision.action != "reopen",
            )
            moved = [
                each.reason for each in doubted[at] if each.reason in reasons and each.settled != settled
            ]
            if moved:
                doubts.settle(connection, project.id, at, moved, settled)
            if new != old:
                after[at] = new
            if moved or new != old:
                why = old.pick, old.drawn_from, None, None, None, decision.comment
                rows.append(Label(at, user.id, decision.action, value, SOURCE, *why, time.time()))
        if rows:
            labels.append(connection, project.id, rows)
        tallying.store(connection, project, before, after, compared=any(each.gold for each in after.values()))
    dispatch.wake(services, project.id)
    return len(rows)


def _applied(
    rules: tallying.Rules,
    decision: Decision,
    value: LabelValue | None,
    old: Answer,
    votes: tallying.Votes,
    doubted: Sequence[Doubt],
) -> Answer:
    if decision.action == "dismiss" or (decision.action == "reopen" and not old.decided):
        return old
    by_votes = rules.answer(old._replace(decided=False, gold=False, overruled=False, turn=None), votes)
    if decision.action == "reopen":
        return by_votes
    doubted_by_people = by_votes.lead is not None or any(each.reason == "flag" for each in doubted)
    gold = old.gold if decision.gold is None else decision.gold
    decided = old._replace(
        value=value,
        source=SOURCE,
        decided=True,
        gold=gold,
        overruled=by_votes.value not in (None, value) and (old.overruled or not doubted_by_people),
        turn=old.turn if old.gold else None,
    )
    return rules.answer(decided, votes)
