"""Importing a file: it is stored at once, and a worker reads it."""

import secrets
import shutil
from itertools import islice
from pathlib import PurePath
from typing import IO, Any

from annotate_server.errors import Conflict, InvalidInput, NotFound
from annotate_server.files.reading import ReadOptions, open_table
from annotate_server.labeling import items, labels, work
from annotate_server.labeling.plan import Plan
from annotate_server.labeling.services import Services
from annotate_server.store import classes, imports
from annotate_server.store.imports import Import
from annotate_server.store.projects import Project

_ROWS_AT_ONCE = 2000


def start(
    services: Services, project: Project, name: str, content: IO[bytes], options: dict[str, Any]
) -> Import:
    uploads = services.folder(project).uploads
    uploads.mkdir(parents=True, exist_ok=True)
    suffixes = [
        suffix for suffix in PurePath(name).suffixes[-2:] if suffix[1:].isalnum() and len(suffix) < 12
    ]
    path = uploads / (secrets.token_hex(8) + "".join(suffixes))
    with path.open("wb") as copy:
        shutil.copyfileobj(content, copy)
    with services.database.write() as connection:
        labels.lock_for_writing(connection, project)
        started = imports.add(connection, project.id, name, path.name, options)
    work.wake(services, project.id)
    return started


def find(services: Services, project: Project, import_id: int) -> Import:
    with services.database.read() as connection:
        found = imports.matching(connection, project.id, id=import_id)
    if not found:
        raise NotFound(f'The project "{project.name}" has no import {import_id}.')
    return found[0]


def every(services: Services, project: Project) -> list[Import]:
    with services.database.read() as connection:
        return imports.matching(connection, project.id)


def ingest(services: Services, plan: Plan, import_id: int) -> None:
    project = plan.project
    record = find(services, project, import_id)
    path, added, read = services.folder(project).uploads / record.file, record.added, 0

    reading = {name: value for name, value in record.options.items() if name not in ("kinds", "sha256")}

    def note(**values: Any) -> None:
        with services.database.write() as connection:
            imports.change(connection, import_id, **values)

    try:
        with open_table(path, ReadOptions(**reading)) as table:
            with services.database.read() as connection:
                known = classes.of(connection, project.id)
            for label in table.labels:
                known.named(label)
            records = table.records()
            while chunk := list(islice(records, _ROWS_AT_ONCE)):
                added, read = (
                    added + items.add_items(services, project, chunk, record.options.get("kinds")).added,
                    read + len(chunk),
                )
                note(added=added, rows_read=read, rows=table.size)
    except (InvalidInput, Conflict) as error:
        note(state="failed", message=str(error))
    else:
        note(state="done", message=f"Added {added:,} of {read:,} rows.")
    path.unlink(missing_ok=True)
