"""Images in Label Studio's tasks: signed links to ours, and what becomes of those that are not ours."""

import hmac
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256

from annotate_server.errors import InvalidInput, NotFound
from annotate_server.label_studio.client import Json
from annotate_server.labeling.items import images
from annotate_server.labeling.services import Services
from annotate_server.predicting.inputs import image_cells
from annotate_server.predicting.inputs.columns import Row, Value
from annotate_server.predicting.inputs.images import check
from annotate_server.store.sql import links, projects
from annotate_server.store.sql.projects import Project

_PATH = "/api/v1/label-studio/images"
_LINK = re.compile(rf"https?://\S+{_PATH}/\d+/[0-9a-f]{{32}}/({image_cells.NAME})")


def base_address(services: Services, callback_address: str | None) -> str:
    """Where the annotators' browsers reach this server."""
    if address := services.settings.public_url or callback_address:
        return address.rstrip("/")
    raise InvalidInput(
        "Label Studio's pages load the images from this server. Set ANNOTATE_PUBLIC_URL to the address at "
        "which the annotators' browsers reach it."
    )


def linked(services: Services, project: Project, address: str | None, row: Row, names: Iterable[str]) -> Row:
    """The row with a signed link in place of the image of each named column."""
    cells = {}
    for column in filter(row.get, names):
        name = str(row[column]).removeprefix(image_cells.PREFIX)
        signature = _signature(services, project, name)
        cells[column] = f"{base_address(services, address)}{_PATH}/{project.id}/{signature}/{name}"
    return {**row, **cells}


def read(services: Services, project_id: int, signature: str, name: str) -> images.Served:
    with services.database.read() as connection:
        project = (
            projects.get(connection, project_id) if links.find(connection, project_id=project_id) else None
        )
    if not project or not hmac.compare_digest(
        signature.encode(), _signature(services, project, name).encode()
    ):
        raise NotFound("This link opens no image. Its project may have been disconnected from Label Studio.")
    return images.served(services, project, name, "large")


def cell_of(value: object) -> Value:
    """The reference to an image that is ours or that the task holds in full. None for any other address."""
    if isinstance(value, str) and (ours := _LINK.fullmatch(value)):
        return image_cells.PREFIX + ours[1]
    with suppress(InvalidInput):
        return image_cells.reference(image_cells.content_of(value))
    return None


def is_sound(inline: Value) -> bool:
    with suppress(InvalidInput):
        check(image_cells.content_of(inline))
        return True
    return False


def require_readable(tasks: Sequence[Json], keys: Sequence[str]) -> None:
    """For a config that shows images alone."""
    values = [task["data"][key] for task in tasks for key in keys if task["data"].get(key)]
    if values and not any(map(cell_of, values)):
        raise InvalidInput(
            f"The tasks hold only the addresses of their images, such as {str(values[0])[:80]!r}, and this "
            "server never fetches an address from an item. Import the images here, as a folder or zip, and "
            "connect that project to Label Studio's own address, which makes a new project there. Or put "
            "each image into its task as data:image/png;base64,..."
        )


def _signature(services: Services, project: Project, name: str) -> str:
    return hmac.new(services.gallery(project).secret(), name.encode(), sha256).hexdigest()[:32]
