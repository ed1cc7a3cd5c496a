"""Making, finding and changing projects."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from annotate_server.errors import Conflict, InvalidInput, NotFound
from annotate_server.labeling.projects import class_sets, encoders
from annotate_server.labeling.projects.setup import setup_of
from annotate_server.labeling.services import Services
from annotate_server.labeling.work import dispatch
from annotate_server.learning import registry
from annotate_server.learning.names import fold
from annotate_server.store.sql import classes, columns, projects, users
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.users import User

NAME = re.compile(r"\w[\w.\- ]{0,79}(?<! )\Z")
MOST_CLASSES = 1000
LONGEST_CLASS_NAME = 200
DEFAULTS = {
    "strategy": "auto",
    "model": "auto",
    "random_share": 0.2,
    "batch_size": 10,
    "lease_seconds": 600.0,
    "seed": 0,
}
_SHAPES_LEARNING = ("strategy", "model", "reserve", "measure", "positive_class_id", "encoder", "target")


def create(services: Services, name: str, class_names: Sequence[str], **options: Any) -> Project:
    """`options` are those of `change`, the seed and `multi_label`."""
    if not NAME.match(name):
        raise InvalidInput(
            f'"{name}" can\'t name a project. Use up to 80 letters, digits, spaces, "_", "-" and ".".'
        )
    class_names = checked_classes(class_names, options.get("multi_label", False))
    with services.database.write() as connection:
        if projects.named(connection, name):
            raise Conflict(f'There is already a project named "{name}".')
        project = projects.add(connection, name=name, reserve=0.0, **DEFAULTS)
        classes.add(connection, project.id, class_names)
        projects.change(connection, project, **_configured(services, connection, project, options))
        return projects.get(connection, project.id)


def change(services: Services, project: Project, **options: Any) -> Project:
    """Change settings. `positive_class` and `members` are given by name."""
    with services.database.write() as connection:
        project = projects.get(connection, project.id, lock=True)
        values = _configured(services, connection, project, options)
        values["pool_version"] = project.pool_version + 1
        if _overlap(replace(project, **values)) != _overlap(project):
            values["team_version"] = project.team_version + 1
        if any(
            values.get(name, getattr(project, name)) != getattr(project, name) for name in _SHAPES_LEARNING
        ):
            projects.retrain(connection, project, **values)
        else:
            projects.change(connection, project, **values)
        project = projects.get(connection, project.id)
    dispatch.wake(services, project.id)
    return project


def find(services: Services, name: str, user: User) -> Project:
    with services.database.read() as connection:
        project = projects.named(connection, name)
        if project is None or not _may_see(connection, project, user):
            raise NotFound(f'There is no project named "{name}" that {user.name} can open.')
    return project


def named(services: Services, name: str) -> Project | None:
    """For commands, whose user has the data folder and so needs no permission."""
    with services.database.read() as connection:
        return projects.named(connection, name)


def visible_to(services: Services, user: User) -> list[Project]:
    with services.database.read() as connection:
        return [project for project in projects.every(connection) if _may_see(connection, project, user)]


def checked_classes(names: Sequence[str], multi_label: bool = False) -> list[str]:
    names = [name.strip() for name in names]
    if multi_label:
        class_sets.check_names(names)
    if not 2 <= len(names) <= MOST_CLASSES:
        raise InvalidInput(f"A project needs from 2 to {MOST_CLASSES:,} classes, not {len(names):,}.")
    if not all(0 < len(name) <= LONGEST_CLASS_NAME for name in names):
        raise InvalidInput(f"A class needs a name of 1 to {LONGEST_CLASS_NAME} characters.")
    name, times = Counter(map(fold, names)).most_common(1)[0]
    if times > 1:
        raise InvalidInput(
            f'The class "{name}" is listed twice. Case and surrounding spaces make no difference.'
        )
    return names


def _overlap(project: Project) -> tuple[float, ...]:
    """All that decides how many labels an item wants."""
    audited = project.reserve if project.overlap_audit_only else 1.0
    return (project.overlap, project.overlap_share, audited) if project.overlap > 1 else ()


def _may_see(connection: Connection, project: Project, user: User) -> bool:
    return user.role == "admin" or not project.members_only or users.is_member(connection, project.id, user)


def _configured(
    services: Services, connection: Connection, project: Project, options: dict[str, Any]
) -> dict[str, Any]:
    """The columns that these options set, once they are known to work together."""
    values, known = dict(options), classes.of(connection, project.id)
    if "positive_class" in values:
        name = values.pop("positive_class")
        values["positive_class_id"] = None if name is None else known.named(name).id
    if "members" in values:
        names = values.pop("members")
        users.set_members(connection, project.id, {_user(connection, name) for name in names})
        values["members_only"] = bool(names)
    setup = setup_of(replace(project, **values), known)
    setup.check()
    values["reserve"] = setup.reserve
    if not registry.uses_vectors(setup.model):
        values |= {"encoder": None, "encoder_joined": False}
    elif project.encoder is None:
        values["encoder"] = encoders.chosen(services.settings, columns.kinds(connection, project.id).values())
    return values


def _user(connection: Connection, name: str) -> User:
    if user := users.named(connection, name):
        return user
    raise InvalidInput(f'There is no user named "{name}" to make a member.')
