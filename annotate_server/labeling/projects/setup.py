"""Hands a project's settings to the learning library, as a `Setup`."""

from annotate_server.learning.cycle import Setup
from annotate_server.store.sql.classes import Classes
from annotate_server.store.sql.projects import Project


def setup_of(project: Project, known: Classes) -> Setup:
    positive = known.current(project.positive_class_id) if project.positive_class_id else None
    return Setup(
        n_classes=len(known.live),
        model=project.model,
        strategy=project.strategy,
        random_share=project.random_share,
        batch_size=project.batch_size,
        seed=project.seed,
        positive=known.live.index(positive) if positive in known.live else None,
        measure=project.measure,
        multi_label=project.multi_label,
    )
