"""The project that a command works on, straight from the data folder. No server has to run."""

from pathlib import Path

from annotate_server.errors import NotFound
from annotate_server.files.source import listed
from annotate_server.labeling.accounts import people
from annotate_server.labeling.operations import installation
from annotate_server.labeling.projects import catalog
from annotate_server.labeling.services import Services
from annotate_server.settings import Settings
from annotate_server.store.sql.projects import Project


def find_installation(data_dir: Path | None) -> Services:
    """As it is, without migrating it."""
    services = Services.open(Settings.load(data_dir=data_dir))
    installation.require(services)
    return services


def open_installation(data_dir: Path | None) -> Services:
    services = find_installation(data_dir)
    installation.prepare(services)
    return services


def open_project(data_dir: Path | None, name: str | None) -> tuple[Services, Project]:
    """The name can be left out where there is only one project."""
    services = open_installation(data_dir)
    with services.database.read() as connection:
        admin = people.built_in(connection, people.FIRST_ADMIN)
    every = catalog.visible_to(services, admin)
    if not every:
        raise NotFound("There is no project yet. Make one with `annotate serve FILE` or on the admin page.")
    found = [project for project in every if name in (None, project.name)]
    if len(found) != 1:
        raise NotFound(f"Name one of the projects with --project: {listed(each.name for each in every)}.")
    return services, found[0]
