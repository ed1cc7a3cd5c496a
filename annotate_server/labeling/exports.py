"""Every item of a project with its label and prediction."""

from collections.abc import Iterator

from annotate_server.files.writing import Export, ExportedItem, write
from annotate_server.labeling import models, scoring
from annotate_server.labeling.plan import SHARD, Plan
from annotate_server.labeling.pool import Pool
from annotate_server.labeling.services import Services
from annotate_server.learning.columns import Column
from annotate_server.store import answers, classes, columns, items
from annotate_server.store.classes import Classes
from annotate_server.store.projects import Project


def export(services: Services, project: Project, format: str) -> Iterator[bytes]:
    with services.database.read() as connection:
        plan, known = Plan.load(connection, project.id), classes.of(connection, project.id)
        header = [
            Column(name, kind or "shown") for name, kind in columns.kinds(connection, project.id).items()
        ]
    if version := plan.project.served_version:
        models.load(services, project, version)  # if this fails, it does so before the first row is sent
    return write(Export(header, _items(services, plan, known)), format)


def _items(services: Services, plan: Plan, known: Classes) -> Iterator[ExportedItem]:
    for shard, size in enumerate(plan.sizes):
        scores = (
            scoring.current(services, plan, Pool(services, plan), shard, size)
            if plan.project.served_version
            else None
        )
        with services.database.read() as connection:
            found = items.between(connection, plan.project.id, shard * SHARD, shard * SHARD + size)
            given = answers.at(connection, plan.project.id, [item.position for item in found])
        for row, item in enumerate(found):
            answer = given.get(item.position)
            label = known.current(answer.class_ids[0]).name if answer and answer.class_ids else None
            prediction = known.current(scores.class_ids[row]).name if scores else None
            confidence = round(float(scores.confidences[row]), 4) if scores else None
            origin = "person" if label else "model" if prediction else None
            yield ExportedItem(item.id, item.data, label, prediction, confidence, origin)
