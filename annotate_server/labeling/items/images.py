"""Showing a project's images."""

from typing import NamedTuple

from annotate_server.errors import NotFound
from annotate_server.labeling.accounts import people
from annotate_server.labeling.services import Services
from annotate_server.predicting.inputs import image_cells, images
from annotate_server.store.sql.projects import Project
from annotate_server.store.sql.users import User

SIDES = {"small": 160, "large": 1600}


class Served(NamedTuple):
    content: bytes
    media_type: str


def read(services: Services, project: Project, user: User, name: str, size: str) -> Served:
    if size not in SIDES:
        people.require_role(user, "admin")
    return served(services, project, name, size)


def served(services: Services, project: Project, name: str, size: str) -> Served:
    gallery, cell = services.gallery(project), image_cells.PREFIX + name
    if cell not in gallery:
        raise NotFound(f'The project "{project.name}" has no such image.')
    content = gallery.rendition(cell, SIDES[size]) if size in SIDES else gallery.read(cell)
    return Served(content, f"image/{images.format_of(content)}")
