"""What the tasks share whose stored value is a sorted list of class ids."""

from collections.abc import Callable, Sequence

from annotate_server.files.labels import Shown
from annotate_server.tasks.task import Task


class ClassSets(Task):
    def imported(self, *labels: Shown) -> list[int]:
        return sorted({self.classes.named(name).id for label in labels for name in self.names_in(label)})

    def current(self, value: Sequence[int]) -> list[int]:
        return sorted({self.classes.current(each).id for each in value})

    classes_in = current

    def matcher(self, wanted: str) -> Callable[[Sequence[int]], bool]:
        """`a|b` finds the values that hold both classes, and a label of no class the empty ones."""
        needed = [self.classes.ids_of(name) for name in self.names_in(wanted)]
        return lambda value: all(not ids.isdisjoint(value) for ids in needed) if needed else not value

    def _names_of(self, value: Sequence[int]) -> list[str]:
        return list(dict.fromkeys(self.classes.current(each).name for each in value))
