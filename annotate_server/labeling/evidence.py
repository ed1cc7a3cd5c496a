"""Hands a project to the learning library: its choices as a `Setup`, its answers as `Evidence`."""

from collections.abc import Sequence

import numpy as np

from annotate_server.learning.audit import Draw
from annotate_server.learning.cycle import Evidence, Setup
from annotate_server.learning.features import Features
from annotate_server.store.answers import Answer
from annotate_server.store.classes import Classes
from annotate_server.store.projects import Project

POOL_SAMPLE = 5000
_SEEN_BY_THE_STRATEGY = ("active", "unranked", "search")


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
    )


def usable(answers: Sequence[Answer], known: Classes) -> list[Answer]:
    """The answers that a model can learn from: those of a class that is not retired."""
    return [
        answer for answer in answers if answer.class_ids and not known.current(answer.class_ids[0]).retired
    ]


def evidence_of(
    project: Project, known: Classes, answers: Sequence[Answer], features: Features, pool: Features
) -> Evidence:
    """`answers` are all of the project's, and `features` those of the `usable` ones."""
    labeled = usable(answers, known)
    index = {each.id: number for number, each in enumerate(known.live)}
    keys, positions = (
        np.array([each.key for each in labeled]),
        np.array([each.position for each in labeled], int),
    )
    steered = np.array([each.pick in _SEEN_BY_THE_STRATEGY for each in labeled], bool)
    drawn = [each for each in answers if each.pick == "random" and each.key < project.reserve]
    draw = Draw(np.array([each.key for each in drawn]), np.array([each.drawn_from for each in drawn], int))
    return Evidence(
        features=features,
        y=np.array([index[known.current(each.class_ids[0]).id] for each in labeled if each.class_ids], int),
        reserved=(keys < project.reserve) & ~steered,
        audit_weights=draw.weights(keys, positions),
        pool=pool,
    )
