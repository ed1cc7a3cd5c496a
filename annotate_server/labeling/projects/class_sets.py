"""What differs between the store and the model when a label is a set of classes."""

from collections.abc import Callable, Sequence

import numpy as np

from annotate_server.errors import InvalidInput
from annotate_server.learning.names import fold
from annotate_server.predicting.inputs.features import Mask
from annotate_server.store.sql.answers import Answer
from annotate_server.store.sql.classes import Classes


def check_names(names: Sequence[str]) -> None:
    """A label must come back from a file's cell as it went in."""
    for name in names:
        if "|" in name or (fold(name).startswith("[") and fold(name).endswith("]")):
            raise InvalidInput(
                f'"{name}" can\'t name a class of a multi-label project. In files, | joins classes '
                "and square brackets enclose a list of them."
            )


def mask_of(labeled: Sequence[Answer], known: Classes) -> Mask:
    """Answers by live classes. A retired class drops out of a label, and the rest of it still counts."""
    column = {each.id: at for at, each in enumerate(known.live)}
    mask = np.zeros((len(labeled), len(column)), bool)
    for row, answer in enumerate(labeled):
        current = (known.current(each).id for each in answer.class_ids or ())
        mask[row, [column[each] for each in current if each in column]] = True
    return mask


def matcher(wanted: str, known: Classes) -> Callable[[Sequence[int]], bool]:
    """Tells the sets that hold a class. A multi-label project may ask for all of `a|b`, or for no class."""
    needed = [known.ids_of(name) for name in (known.parts(wanted) if known.multi_label else [wanted])]
    return lambda ids: all(not each.isdisjoint(ids) for each in needed) if needed else not ids


def ids_by_item(predicted: Mask, class_ids: Sequence[int]) -> np.ndarray:
    """A tuple of class ids for each item. Equal sets share one, which keeps a shard's scores small."""
    sets, which = np.unique(predicted, axis=0, return_inverse=True)
    tuples = (tuple(class_ids[at] for at in np.flatnonzero(row).tolist()) for row in sets)
    return np.fromiter(tuples, object, len(sets))[which.ravel()]
