"""A project's classes. Labels hold class ids, so renaming, merging or retiring a class erases none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from annotate_server.errors import InvalidInput
from annotate_server.learning.names import NO_CLASS, fold, several
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.tables import classes, projects

_NAMES_IN_A_MESSAGE = 12


@dataclass(frozen=True)
class Class:
    id: int
    name: str
    description: str
    retired: bool
    merged_into: int | None

    @property
    def is_former_name(self) -> bool:
        """A rename leaves the old name behind, as a row that no label refers to."""
        return self.retired and self.merged_into is not None


class Classes:
    def __init__(self, every: Sequence[Class], multi_label: bool = False) -> None:
        self.every, self.multi_label = every, multi_label
        self.live = [each for each in every if not each.retired and each.merged_into is None]
        self._by_id = {each.id: each for each in every}
        self._by_name = {fold(each.name): each for each in every}

    def current(self, class_id: int) -> Class:
        """The class that an id stands for today, after any merges."""
        found = self._by_id[class_id]
        return found if found.merged_into is None else self.current(found.merged_into)

    def spelled(self, class_ids: Sequence[int] | None) -> str | list[str] | None:
        """A label as people read it: a list in a multi-label project, and elsewhere names joined by `|`."""
        if class_ids is None:
            return None
        names = list(dict.fromkeys(self.current(each).name for each in class_ids))
        return names if self.multi_label else "|".join(names)

    def guessed(self, entry: Any) -> str | list[str] | None:
        """A prediction as a shard's scores hold it: a class id, or a tuple of them in a multi-label project."""
        return self.spelled(entry if self.multi_label else [entry])

    def ids_in(self, label: str | Sequence[str], more: Sequence[str] = ()) -> list[int]:
        """A label as it is stored. Only a multi-label project takes a list."""
        if isinstance(label, str):
            label = self.parts(label) if self.multi_label else [label]
        elif not self.multi_label:
            raise InvalidInput(
                "A label is the name of one class, and no list: the project is not multi-label."
            )
        return sorted({self.named(name).id for name in (*label, *more)})

    def parts(self, label: str) -> list[str]:
        """The class names in a label as `spelled` gives it. A name that holds a `|` itself is left whole."""
        if self.multi_label and label == NO_CLASS:
            return []
        return [label] if self.lookup(label) else several(label)

    def lookup(self, name: str) -> Class | None:
        """The row that holds a name, even if it is merged."""
        return self._by_name.get(fold(name))

    def ids_of(self, name: str) -> set[int]:
        """The ids that stand for a class: its own, and those merged into it."""
        wanted = self.named(name)
        return {each.id for each in self.every if self.current(each.id) == wanted}

    def named(self, name: str) -> Class:
        """Retired classes are found too: a label made just before the class was retired still counts."""
        if found := self.lookup(name):
            return self.current(found.id)
        names = [each.name for each in self.live]
        listed = ", ".join(names[:_NAMES_IN_A_MESSAGE]) + ", …" * (len(names) > _NAMES_IN_A_MESSAGE)
        raise InvalidInput(f'Unknown class "{name}". The classes are: {listed}.')


_OF_PROJECT = (
    select(classes.c.id, classes.c.name, classes.c.description, classes.c.retired, classes.c.merged_into)
    .add_columns(projects.c.multi_label)
    .join_from(classes, projects)
    .where(classes.c.project_id == bindparam("project_id"))
    .order_by(classes.c.id)
)


def of(connection: Connection, project_id: int) -> Classes:
    rows = connection.execute(_OF_PROJECT, {"project_id": project_id}).all()
    return Classes([Class(*row[:-1]) for row in rows], any(row.multi_label for row in rows))


def add(connection: Connection, project_id: int, names: Sequence[str], **values: Any) -> None:
    connection.execute(
        insert(classes), [{"project_id": project_id, "name": name, **values} for name in names]
    )


def change(connection: Connection, edited: Class, **values: Any) -> None:
    connection.execute(update(classes).filter_by(id=edited.id).values(**values))


def remove(connection: Connection, former_name: Class) -> None:
    connection.execute(delete(classes).filter_by(id=former_name.id))
