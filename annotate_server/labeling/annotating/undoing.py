"""What an undo goes back to. It follows from the log alone, so it is the same in every tab and after a reload."""

from collections.abc import Sequence

from annotate_server.store.sql.labels import Label
from annotate_server.tasks.task import Task


def standing(log: Sequence[Label], task: Task) -> list[int]:
    """The places in `log`, one user's rows on one item, of their vote and of those that it corrected. Oldest first.

    Undoing a correction writes two rows: the undo, and the earlier vote once more. That repeat is no new step.
    """
    stack: list[int] = []
    withdrawn = False
    for place, row in enumerate(log):
        if row.action == "undo":
            stack, withdrawn = stack[:-1], True
        elif row.action in ("label", "skip"):
            if not (stack and task.same(log[stack[-1]].value, row.value)):
                stack = [place] if withdrawn else [*stack, place]
            withdrawn = False
    return [] if withdrawn else stack


def restored(log: Sequence[Label], undo: Label, task: Task) -> Label | None:
    """The row to write after `undo`, if the vote that it takes back was a correction. `log` came before it."""
    if len(stack := standing(log, task)) < 2:
        return None
    earlier = log[stack[-2]]
    return undo._replace(action=earlier.action, value=earlier.value, key=None, seconds=None, comment=None)
