"""Hands a project's settings to the learning library, as a `Setup`."""

from annotate_server.learning.cycle import Setup
from annotate_server.store.sql.classes import Classes
from annotate_server.store.sql.projects import Project


def setup_of(project: Project, known: Classes) -> Setup:
    settings = project.settings
    positive = known.current(settings.positive_class_id) if settings.positive_class_id else None
    return Setup(
        n_classes=len(known.live),
        model=settings.model,
        strategy=settings.strategy,
        random_share=settings.random_share,
        batch_size=settings.batch_size,
        seed=settings.seed,
        positive=known.live.index(positive) if positive in known.live else None,
        measure=settings.measure,
        multi_label=project.multi_label,
    )
