"""Hands a project's answers to the learning library, as `Evidence`."""

from collections.abc import Sequence

import numpy as np

from annotate_server.labeling.projects import class_sets
from annotate_server.learning.audit import Draw
from annotate_server.learning.cycle import Evidence
from annotate_server.predicting.inputs.features import Features, Floats
from annotate_server.store.sql import answers
from annotate_server.store.sql.answers import Answer
from annotate_server.store.sql.classes import Classes
from annotate_server.store.sql.database import Connection
from annotate_server.store.sql.projects import Project

_SEEN_BY_THE_STRATEGY = ("active", "unranked", "search")


def usable(given: Sequence[Answer], known: Classes) -> list[Answer]:
    """The answers that a model can learn from: those of exactly one class, which is not retired."""
    if known.multi_label:
        return [answer for answer in given if answer.class_ids is not None]
    chosen = ((answer, {known.current(each) for each in answer.class_ids or ()}) for answer in given)
    return [answer for answer, classes in chosen if len(classes) == 1 and not classes.pop().retired]


def draw_of(connection: Connection, project: Project, given: Sequence[Answer]) -> Draw:
    """How far the random picks have come. With a random share of 0 there is no audit sample."""
    picks = [(each.key, each.drawn_from) for each in given if each.pick == "random"]
    # With nothing left to draw, as after the import of a labeled file, no pick will ever show the way.
    end = project.settings.reserve or 1.0
    if not answers.lacks_any(connection, project.id, end):
        picks.append((end, project.counts.items))
    picks = picks if project.settings.random_share else []
    return Draw(np.array([key for key, _ in picks]), np.array([size for _, size in picks], int))


def evidence_of(
    project: Project,
    known: Classes,
    given: Sequence[Answer],
    draw: Draw,
    features: Features,
    pool: Features,
) -> Evidence:
    """`given` are all of the project's, and `features` those of the `usable` ones."""
    labeled = usable(given, known)
    weights = _weights(draw, labeled)
    skipped, answered = (
        int(np.count_nonzero(_weights(draw, some)))
        for some in (
            [each for each in given if each.skipped],
            [each for each in given if each.class_ids is not None],
        )
    )
    return Evidence(
        features=features,
        y=_targets(labeled, known),
        reserved=np.array([_is_reserved(project, each) for each in labeled], bool),
        audit_weights=weights,
        pool=pool,
        notes={
            "covered": draw.covered,
            "skipped": skipped,
            "overruled": int(np.count_nonzero(weights[[each.overruled for each in labeled]]))
            if labeled
            else 0,
            "retired": answered - int(np.count_nonzero(weights)),
        },
    )


def _targets(labeled: Sequence[Answer], known: Classes) -> np.ndarray:
    if known.multi_label:
        return class_sets.mask_of(labeled, known)
    index = {each.id: number for number, each in enumerate(known.live)}
    return np.array([index[known.current(each.class_ids[0]).id] for each in labeled if each.class_ids], int)


def _weights(draw: Draw, given: Sequence[Answer]) -> Floats:
    return draw.weights(
        np.array([each.key for each in given]), np.array([each.position for each in given], int)
    )


def _is_reserved(project: Project, answer: Answer) -> bool:
    """A random pick stays hidden from the strategy even if the reserve has shrunk since."""
    if answer.pick in _SEEN_BY_THE_STRATEGY or not project.settings.reserve:
        return False
    return answer.pick == "random" or answer.key < project.settings.reserve
