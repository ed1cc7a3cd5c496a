"""Brings model files back into use: those of format 0001, and those whose cause of failure has ended."""

from annotate_server.errors import UnreadableModel
from annotate_server.labeling.services import Services
from annotate_server.labeling.training import model_files
from annotate_server.predicting.saved import SavedModel
from annotate_server.store.migrations import pickled_models
from annotate_server.store.sql import model_versions, projects
from annotate_server.store.sql.projects import Project


def recover_models(services: Services, project: Project) -> None:
    """Runs at each start, and when an admin asks to try failed work again."""
    folder = services.folder(project)
    with folder.lock("recovery"):
        with services.database.read() as connection:
            usable, failed = (
                each(connection, project.id) for each in (model_versions.usable, model_versions.errors)
            )
        pickled = [version for version in usable if folder.pickled_model(version).exists()]
        for version in (*failed, *pickled):
            _recover(services, project, version)


def _recover(services: Services, project: Project, version: int) -> None:
    path, old = services.folder(project).model(version), services.folder(project).pickled_model(version)
    try:
        if old.exists():
            model_files.save(services, project, version, pickled_models.converted(old))
            old.unlink()
        elif path.exists():
            SavedModel.read(path)
        else:
            return
    except UnreadableModel as error:
        with services.database.write() as connection:
            model_files.set_aside(connection, project, version, str(error), True)
        return
    with services.database.write() as connection:
        locked = projects.get(connection, project.id, lock=True)
        model_versions.set_error(connection, project.id, version, None, True)
        if locked.learning.lost_pin == version:
            projects.set_learning(connection, locked, pinned_version=version, lost_pin=None)
