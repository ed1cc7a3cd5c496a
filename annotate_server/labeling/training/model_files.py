"""The files of a project's model versions."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from annotate_server.errors import Unavailable
from annotate_server.labeling.services import Services
from annotate_server.learning.cycle import Learned
from annotate_server.predicting.inputs.columns import Column
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.inputs.featurizing import featurize
from annotate_server.store.sql import model_versions, projects
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.projects import Project

NEWEST_KEPT = 10
_MILESTONE = 1.5  # of older versions, one is kept each time that the labels have grown by this factor
_IN_MEMORY = 4
_RELEASES = " ".join(f"{name}=={metadata.version(name)}" for name in ("annotate-server", "scikit-learn"))
log = logging.getLogger(__name__)

_loaded: OrderedDict[tuple[str, int], "StoredModel"] = OrderedDict()
_loading = threading.Lock()


@dataclass(frozen=True)
class StoredModel:
    learned: Learned
    class_ids: list[int]
    columns: list[Column]
    encoder: str | None
    made_by: str = _RELEASES

    def predict(self, features: Features) -> tuple[Integers, Floats]:
        """For each item the index of its class in `class_ids`, and the probabilities in that order."""
        assert self.learned.predictor, "only a model that predicts gets a version"
        return self.learned.predictor.predict(features)


def save(services: Services, project: Project, version: int, model: StoredModel) -> None:
    services.folder(project).save("models", version, model)
    _remember(project, version, model)


def load(services: Services, project: Project, version: int) -> StoredModel:
    """If the file is gone or damaged, the project stops using this version and trains a new one."""
    model = _loaded.get((project.uid, version)) or _if_usable(
        services.folder(project).load("models", version)
    )
    if model is None:
        with services.database.write() as connection:
            give_up(connection, project, version)
        raise Unavailable(
            f"The file of model version {version} is missing or damaged. A new model is on its way."
        )
    _remember(project, version, model)
    return model


def _if_usable(model: StoredModel | None) -> StoredModel | None:
    """What another release has pickled may load and still not work. If it works, it stays, and so does its pin."""
    if model and model.made_by != _RELEASES:
        blank = featurize([{}], model.columns)
        try:
            model.predict(blank)
            model.learned.picker.score(blank)
        except Exception as error:
            log.warning("A model that was made by %s no longer works: %r", model.made_by, error)
            return None
    return model


def give_up(connection: Connection, project: Project, version: int) -> None:
    """The version's file is gone. If the project used it, a new model is trained."""
    project = projects.get(connection, project.id, lock=True)
    model_versions.forget_files(connection, project.id, [version])
    in_use: dict[str, Any] = {
        name: None
        for name in ("latest_version", "pinned_version")
        if getattr(project.learning, name) == version
    }
    if in_use:
        projects.mark_outdated(connection, project, **in_use)


def forget_outdated(connection: Connection, locked: Project) -> list[int]:
    """Mark the files that need not be kept, and return their versions for `delete_files`."""
    outdated, next_milestone = [], 0.0
    for version, labels_used in list(model_versions.with_files(connection, locked.id).items())[:-NEWEST_KEPT]:
        if labels_used >= next_milestone:
            next_milestone = labels_used * _MILESTONE
        elif version != locked.learning.pinned_version:
            outdated.append(version)
    model_versions.forget_files(connection, locked.id, outdated)
    return outdated


def delete_files(services: Services, project: Project, versions: Iterable[int]) -> None:
    for version in versions:
        services.folder(project).file("models", version).unlink(missing_ok=True)


def _remember(project: Project, version: int, model: StoredModel) -> None:
    with _loading:
        _loaded[project.uid, version] = model
        _loaded.move_to_end((project.uid, version))
        if len(_loaded) > _IN_MEMORY:
            _loaded.popitem(last=False)
