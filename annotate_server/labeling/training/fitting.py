"""The work that turns a project's answers into its next model version."""

import time

import numpy as np

from annotate_server.labeling.projects.setup import setup_of
from annotate_server.labeling.services import Services
from annotate_server.labeling.training import evidence, model_files
from annotate_server.labeling.training.model_files import StoredModel
from annotate_server.labeling.training.pool import Pool
from annotate_server.labeling.work.plan import Plan
from annotate_server.learning import cycle
from annotate_server.learning.cycle import POOL_SAMPLE
from annotate_server.store.sql import answers, classes, model_versions, projects
from annotate_server.store.sql.model_versions import ModelVersion
from annotate_server.store.sql.projects import Project


def train(services: Services, plan: Plan, _part: int) -> str:
    """Runs under the project's training lock, so an older result can't replace a newer one."""
    started = time.perf_counter()
    project, model, labels_used = learn(services, plan, Pool(services, plan, skimming="train"))
    version = None
    if model.learned.predictor:
        with services.database.read() as connection:
            version = model_versions.next_number(connection, project.id)
        model_files.save(services, project, version, model)
    with services.database.write() as connection:
        now = projects.get(connection, project.id, lock=True)
        if version:
            record = ModelVersion(
                project_id=project.id,
                version=version,
                created_at=time.time(),
                model=project.settings.model,
                strategy=project.settings.strategy,
                labels_used=labels_used,
                audit_size=model.learned.report["audit_size"],
                item_count=project.counts.items,
                seconds=time.perf_counter() - started,
                has_file=True,
                class_ids=model.class_ids,
                report=model.learned.report,
            )
            model_versions.add(connection, record)
        projects.set_learning(connection, now, latest_version=version)
        outdated = model_files.forget_outdated(connection, now)
    model_files.delete_files(services, project, outdated)
    return str(project.learning.changes)


def learn(services: Services, plan: Plan, pool: Pool) -> tuple[Project, StoredModel, int]:
    """Learn from the answers as they are now. Also gives the project at that moment, and the labels used."""
    with services.database.read() as connection:
        project = projects.get(connection, plan.project.id)
        known, given = classes.of(connection, project.id), answers.every(connection, project.id)
        draw = evidence.draw_of(connection, project, given)
    encoder = project.learning.encoder if project.learning.encoder_joined else None
    labeled = np.array([answer.position for answer in evidence.usable(given, known)], int)
    sample = pool.take(pool.sample(POOL_SAMPLE, project.settings.seed), encoder)
    found = evidence.evidence_of(project, known, given, draw, pool.take(labeled, encoder), sample)
    learned = cycle.learn(setup_of(project, known), found)
    return (
        project,
        StoredModel(learned, [each.id for each in known.live], pool.columns, encoder),
        len(labeled),
    )
