"""A model version in terms of today's classes. Predictions, exports and downloads all come through here."""

from dataclasses import replace

from annotate_server.errors import Conflict
from annotate_server.labeling.services import Services
from annotate_server.labeling.training import model_files
from annotate_server.predicting.saved import SavedModel
from annotate_server.store.sql.classes import Classes
from annotate_server.store.sql.projects import Project


def model(services: Services, project: Project, version: int, known: Classes) -> SavedModel:
    """Classes that were merged since it was trained are one, and retired ones are never predicted."""
    stored, groups = model_files.load(services, project, version), dict[int, list[int]]()
    for at, class_id in enumerate(stored.class_ids):
        if not (now := known.current(class_id)).retired:
            groups.setdefault(now.id, []).insert(0 if now.id == class_id else at, at)
    if list(groups) == stored.class_ids:
        return stored
    if not groups:
        raise Conflict(
            f"Every class that model version {version} knows has been retired. Use a newer version."
        )
    return replace(
        stored, predictor=stored.predictor.regrouped(list(groups.values())), class_ids=list(groups)
    )
