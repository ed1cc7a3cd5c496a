"""Telling what is new in a request from what was sent before, or comes too late to count."""

from collections.abc import Mapping, Sequence

from annotate_server.errors import Conflict
from annotate_server.store.sql import labels
from annotate_server.store.sql.classes import Classes
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.labels import Label, Vote
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.users import User

_ABSENT = object()  # a vote is a list of classes, None for a skip, or this


def without_repeats(
    connection: Connection,
    project: Project,
    user: User,
    drafts: Sequence[Label],
    votes: Mapping[int, Mapping[int, Vote]],
    known: Classes,
) -> list[Label]:
    keyed = labels.with_keys(connection, project.id, user.id, [draft.key for draft in drafts if draft.key])
    current: dict[int, object] = {
        at: each[user.id].class_ids for at, each in votes.items() if user.id in each
    }
    remarks = {
        draft.position for draft in drafts if not draft.key and (draft.comment or draft.action == "flag")
    }
    # The comment of the user's last flag on each item, and that of their last answer.
    said = {
        (each.position, each.action == "flag"): each.comment or None
        for each in labels.by_user(connection, project.id, user.id, list(remarks))
    }
    new = []
    for draft in drafts:
        if draft.key and (first := keyed.setdefault(draft.key, draft)) is not draft:
            if _meaning(first, known) != _meaning(draft, known):
                raise Conflict(f'The key "{draft.key}" was already used for another label.')
            continue
        at, is_flag, comment = draft.position, draft.action == "flag", draft.comment or None
        vote, before = _ABSENT if draft.action == "undo" else draft.class_ids, current.get(at, _ABSENT)
        # A stale tab or a late retry must not erase a label. Only an undo withdraws one.
        if draft.action == "skip" and draft.source == "api" and isinstance(before, list):
            continue
        says_more = (is_flag or comment) and said.get((at, is_flag), _ABSENT) != comment
        if draft.key or says_more or (not is_flag and before != vote):
            current[at], said[at, is_flag] = before if is_flag else vote, comment
            new.append(draft)
    return new


def _meaning(label: Label, known: Classes) -> tuple[object, ...]:
    return label.position, label.action, {known.current(each) for each in label.class_ids or ()}
