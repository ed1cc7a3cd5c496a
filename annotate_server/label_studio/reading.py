"""Reading what changed in Label Studio. An event only says when to look, so its order never matters."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from annotate_server.label_studio import mirror, picks
from annotate_server.label_studio.client import TIME_FORMAT, Client, Json
from annotate_server.labeling.services import Services
from annotate_server.store.sql import links, studio_tasks
from annotate_server.store.sql.database import chunks
from annotate_server.store.sql.links import Link
from annotate_server.store.sql.projects import Project

READ_ALL_SECONDS = 900
"""Renaming a label and removing duplicates leave no trace, so every task is read this often."""
_SECONDS_PER_TASK = 0.05  # a large project is read less often, or Label Studio would do little else
_SLICE_SECONDS = 5
_LATE_COMMIT_SECONDS = 5


def read(services: Services, project: Project, link: Link, client: Client) -> bool:
    """Read the latest changes, and go on reading all tasks if that is due. Returns whether anything was news."""
    state, now = link.state, time.time()
    newest, state.total = client.latest_change()
    # A change may be committed a while after the time that it bears, so the last seconds are read again.
    settled = newest == state.newest and now - state.newest_seen_at > _LATE_COMMIT_SECONDS
    news = False
    if newest and state.since and datetime.fromisoformat(state.since) <= datetime.fromisoformat(newest):
        news = read_from(services, project, link, client, 0, state.since)
    if newest != state.newest:
        state.newest, state.newest_seen_at = newest, time.time()
    if newest:
        since = datetime.fromisoformat(newest) + timedelta(seconds=1e-6 if settled else -_LATE_COMMIT_SECONDS)
        state.since = since.strftime(TIME_FORMAT)
    elif state.since is None:  # with no task yet, every change to come is news
        state.since = datetime(2000, 1, 1).strftime(TIME_FORMAT)
    # Label Studio lists no deleted tasks. Only a lower count of tasks shows that some are gone.
    if state.read_after is None and (link.read_all_at <= now or not knows_every_task(services, link)):
        state.read_after = 0
        with services.database.write() as connection:
            pause = max(READ_ALL_SECONDS, state.total * _SECONDS_PER_TASK)
            links.save_state(connection, link, read_all_at=now + pause)
    # In slices, so that new labels and rankings don't wait for a large project to be read.
    deadline = time.time() + _SLICE_SECONDS
    while state.read_after is not None:
        news |= _read_page(services, project, link, client, state.read_after)
        if time.time() > deadline:
            break
    return news


def read_from(
    services: Services, project: Project, link: Link, client: Client, after: int, since: str | None = None
) -> bool:
    return sum(_apply(services, project, link, client, page) for page in _pages(client, after, since)) > 0


def knows_every_task(services: Services, link: Link) -> bool:
    with services.database.read() as connection:
        return studio_tasks.totals(connection, link.project_id).tasks == link.state.total


def _pages(
    client: Client, after: int, since: str | None = None, ids: Sequence[int] = ()
) -> Iterator[list[Json]]:
    more = True
    while more:
        found, more = client.tasks(after, since, ids)
        yield found
        after = found[-1]["id"] if found else after


def _apply(services: Services, project: Project, link: Link, client: Client, found: list[Json]) -> bool:
    """A random pick counts only if the earlier ones are answered, so those are read with it, whatever their page."""
    annotated = [task["id"] for task in found if task["annotations"]]
    with services.database.read() as connection:
        earlier = picks.drawn_before(connection, project, annotated)
    if unread := sorted(earlier - {task["id"] for task in found}):
        found = found + [task for page in _pages(client, 0, ids=unread) for task in page]
    return mirror.apply(services, project, link, found)


def _read_page(services: Services, project: Project, link: Link, client: Client, after: int) -> bool:
    found, more = client.tasks(after)
    last = found[-1]["id"] if more else None
    with services.database.read() as connection:
        expected = studio_tasks.ids_between(connection, project.id, after, last)
    news = _apply(services, project, link, client, found)
    for gone in chunks(sorted({*expected} - {task["id"] for task in found}), 500):
        news |= mirror.apply(services, project, link, [], gone)
    link.state.read_after = last
    return news
