"""Ending a link."""

from contextlib import suppress

from annotate_server.errors import Conflict, InvalidInput, Unavailable
from annotate_server.label_studio import reading, registration, sync
from annotate_server.label_studio.client import Client, Refused
from annotate_server.labeling import work
from annotate_server.labeling.services import Services
from annotate_server.queue import holds
from annotate_server.store import links
from annotate_server.store.links import Link
from annotate_server.store.projects import Project


def disconnect(services: Services, project: Project, force: bool = False) -> str:
    """Read the last labels, and leave Label Studio as it was found. Returns a sentence on how that went."""
    summary = "Label Studio is disconnected and has its settings back."
    with sync.paused(services, project):
        link = sync.link_of(services, project)
        try:
            with Client(link.url, link.token, link.studio_id) as client:
                summary = summary if _leave(services, project, link, client) else "The project there is gone."
        except (Unavailable, InvalidInput) as error:
            if not force:
                raise Conflict(
                    f"{error} To disconnect without putting its settings back, set the option force."
                ) from None
            summary = (
                "Disconnected. In Label Studio, delete the webhook and check the task sampling yourself."
            )
        with services.database.write() as connection:
            links.remove(connection, link)
    with suppress(Unavailable):
        holds.hold(services.redis, project.uid, [], 0)
    work.wake(services, project.id)
    return f"{summary} Every label is kept here."


def _leave(services: Services, project: Project, link: Link, client: Client) -> bool:
    try:
        settings = client.settings()
    except Refused as error:
        if error.status == 404:
            return False
        raise
    if sync.origin_of(settings) != link.origin:
        return False
    if not project.archived:
        reading.read(services, project, link, client)
    registration.remove_callbacks(client, link)
    registration.restore(client, link, settings)
    return True
