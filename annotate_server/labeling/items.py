"""Adding items to a project's pool."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from annotate_server.errors import Conflict
from annotate_server.files import limits
from annotate_server.files.numbers import comparable
from annotate_server.labeling import labels, people, work
from annotate_server.labeling.services import Services
from annotate_server.learning import audit
from annotate_server.learning.columns import Kind, Row, Value, infer_kind
from annotate_server.store import classes, columns, items, projects
from annotate_server.store.classes import Classes
from annotate_server.store.database import Connection, to_json
from annotate_server.store.items import Item
from annotate_server.store.projects import Project

_ROWS_THAT_DECIDE_A_KIND = 2000


class Arrival(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def data(self) -> Mapping[str, Value]: ...
    @property
    def label(self) -> str | list[str] | None: ...


class NewItem(NamedTuple):
    id: str
    data: Mapping[str, Value]
    label: str | list[str] | None = None


class Added(NamedTuple):
    added: int
    existing: int


def add_items(
    services: Services,
    project: Project,
    arrivals: Sequence[Arrival],
    kinds: Mapping[str, Kind] | None = None,
    before_commit: Callable[[Connection, Added, int], None] | None = None,
) -> Added:
    """Add all of the items or none. `kinds` overrides what is inferred for columns that are new.

    `before_commit` gets the transaction, the counts, and how many of the labels were no repeat.
    """
    distinct: dict[str, Row] = {}
    for arrival in arrivals:
        if differences(distinct.setdefault(arrival.id, arrival.data), arrival.data):
            raise Conflict(f'The id "{arrival.id}" comes twice, with different data.')
    # All that can be is worked out before the write lock, which annotators wait for.
    keys = audit.keys(distinct, project.seed).tolist()
    drafts = [
        Item(0, name, key, True, to_json(data))
        for (name, data), key in zip(distinct.items(), keys, strict=True)
    ]
    with services.database.read() as connection:
        seen = _new_kinds(list(distinct.values()), columns.kinds(connection, project.id), kinds or {})
        known = classes.of(connection, project.id)
    given = [_submission(each.id, each.label, known) for each in arrivals if each.label or each.label == []]
    with services.database.write() as connection:
        project = labels.lock_for_writing(connection, project)
        added = _insert(connection, project, drafts)
        if added and seen:
            columns.register(connection, project.id, seen)
        counts, stored = Added(added, len(arrivals) - added), 0
        if given:
            importer = people.built_in(connection, people.IMPORTER)
            stored = labels.record(connection, project, importer, given, source="import").stored
        if before_commit:
            before_commit(connection, counts, stored)
    work.wake(services, project.id)
    return counts


def _submission(item: str, label: str | list[str], known: Classes) -> labels.Submission:
    if known.multi_label or not isinstance(label, str):
        return labels.Submission(item, label=label)
    first, *more = known.parts(label)
    return labels.Submission(item, label=first, more_labels=more)


def _insert(connection: Connection, project: Project, drafts: Sequence[Item]) -> int:
    known = items.with_ids(connection, project.id, [draft.id for draft in drafts])
    for draft in drafts:
        stored = known.get(draft.id, draft)
        if stored.json != draft.json and differences(stored.data, draft.data):
            raise Conflict(f'The id "{draft.id}" is already in the project, with different data.')
    new = [draft for draft in drafts if draft.id not in known]
    if new:
        items.add(
            connection, project.id, (Item(at, *draft[1:]) for at, draft in enumerate(new, project.item_count))
        )
        size = project.item_count + len(new)
        projects.change(connection, project, item_count=size, pool_version=project.pool_version + 1)
    return len(new)


def _new_kinds(
    rows: Sequence[Row], known: Mapping[str, Kind | None], chosen: Mapping[str, Kind]
) -> dict[str, Kind | None]:
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if not known.get(name)]
    limits.check_count(len({*known, *names}), limits.COLUMNS, "The project would have more than {} columns.")
    # Learning from a stray copy of the label would flatter every estimate.
    chosen = {"id": "shown", "label": "shown", **chosen}
    values = {name: [value for row in rows if (value := row.get(name)) not in (None, "")] for name in names}
    return {
        name: chosen.get(name) or infer_kind(name, values[name][:_ROWS_THAT_DECIDE_A_KIND]) for name in names
    }


def differences(one: Row, other: Row) -> list[str]:
    """The columns in which two rows differ by more than their format. One that is left out equals null."""
    if one is other:
        return []
    unequal = (name for name in {**one, **other} if one.get(name) != other.get(name))
    return [name for name in unequal if comparable(one.get(name)) != comparable(other.get(name))]
