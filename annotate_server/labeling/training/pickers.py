"""The fitted strategy of the latest model version. Its file is in no backup, since it can be fitted again."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from annotate_server.errors import UnreadableModel
from annotate_server.labeling.services import Services
from annotate_server.learning.fitted import Picker
from annotate_server.store.disk import durable
from annotate_server.store.sql.projects import Project

_KEPT = 3  # a job that began before the last retrain still reads an older one
_read = lru_cache(maxsize=1)(Picker.read)


def save(services: Services, project: Project, version: int, picker: Picker) -> None:
    path = services.folder(project).picker(version)
    with durable.replacing(path) as draft:
        picker.write(draft)
    for each in path.parent.glob("*.npz"):
        if int(each.stem) <= version - _KEPT:
            each.unlink(missing_ok=True)


def load(services: Services, project: Project, version: int, fit: Callable[[], Picker]) -> Picker:
    folder = services.folder(project)
    with folder.lock("picker"):  # so that the jobs of many shards don't each fit one
        with suppress(UnreadableModel):
            return _read(folder.picker(version))
        save(services, project, version, picker := fit())
        return picker
