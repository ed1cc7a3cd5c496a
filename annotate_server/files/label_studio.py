"""Label Studio's JSON: reading the tasks that it exports, and writing items as tasks."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from annotate_server.errors import InvalidInput
from annotate_server.files.class_lists import joined
from annotate_server.files.source import ReadOptions, ReadReport, as_text, listed
from annotate_server.learning.columns import Column, Row
from annotate_server.learning.names import fold

if TYPE_CHECKING:
    from annotate_server.files.writing import Export

Json = dict[str, Any]
ID = "annotate_id"
"""The key of a task's data that holds the item's id. Label Studio's own ids may be reused."""
TABLE = "annotate_columns"
"""The key of a task's data that holds the columns which are no text."""
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Control:
    """The <Choices> tag that annotations refer to."""

    name: str = "label"
    to_name: str = "text"
    values: Mapping[str, str] = field(default_factory=dict)
    """What stands for each class, by its name."""

    def result(self, label: str | list[str]) -> list[Json]:
        if not label:
            return []  # what Label Studio stores when nothing is ticked
        classes = label if isinstance(label, list) else [label] if label in self.values else label.split("|")
        value = {"choices": [self.values.get(name, name) for name in classes]}
        return [{"from_name": self.name, "to_name": self.to_name, "type": "choices", "value": value}]


class TaskLayout:
    """How items become tasks. A tag can only show a key that is a plain word, so other columns go in a table."""

    def __init__(self, columns: Sequence[Column]) -> None:
        texts = (each.name for each in columns if each.kind == "text" and each.name not in (ID, TABLE))
        self.texts = [name for name in texts if _VARIABLE.fullmatch(name)]
        images = [each.name for each in columns if each.kind == "image"]
        self.images = {
            name: name if _VARIABLE.fullmatch(name) else f"annotate_image_{at}"
            for at, name in enumerate(images)
        }
        """The key of each image column."""
        self.others = [
            each.name for each in columns if each.name not in (*self.texts, *images) and each.kind != "vector"
        ]

    def data(self, item_id: str, row: Row) -> Json:
        texts = {name: as_text(row.get(name)) for name in self.texts}
        table = {name: row[name] for name in self.others if row.get(name) is not None}
        images = {key: row.get(name) or "" for name, key in self.images.items()}
        return {ID: item_id, **images, **texts, **({TABLE: table} if self.others else {})}

    def config(self, classes: Sequence[str], multi_label: bool = False) -> str:
        view, control = Element("View"), Control()
        shown = [("Image", key) for key in self.images.values()]
        shown += [("Text", name) for name in self.texts] + [("Table", TABLE)] * bool(self.others)
        if not shown:
            raise InvalidInput("The items hold only vectors, so Label Studio would have nothing to show.")
        for number, (tag, key) in enumerate(shown):
            if tag == "Text" and len(shown) > 1:
                SubElement(view, "Header", value=key)
            SubElement(view, tag, name=f"{control.to_name}{number or ''}", value=f"${key}")
        kind = {"choice": "multiple"} if multi_label else {"required": "true"}
        choices = SubElement(view, "Choices", {"name": control.name, "toName": control.to_name, **kind})
        for name in classes:
            # A dollar sign would be read as the start of a key. The full-width one matches the same class.
            SubElement(choices, "Choice", value=name.replace("$", "＄"))
        ElementTree.indent(view)
        return ElementTree.tostring(view, encoding="unicode")


def choices_in(annotation: Json) -> dict[str, list[str]]:
    """The choices that an annotation makes for the whole task, by the name of their tag."""
    found = {}
    for part in _objects(annotation.get("result")):
        value = part.get("value")
        if isinstance(value, dict) and value.keys() == {"choices"} and isinstance(value["choices"], list):
            found[str(part.get("from_name"))] = [str(choice) for choice in value["choices"]]
    return found


def is_task(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("data"), dict)
        and isinstance(value.get("annotations", value.get("predictions")), list)
    )


def answered_control(values: Iterable[Any], options: ReadOptions) -> str | None:
    """The <Choices> tag whose answers are a file's labels. None if `label_column` means something else.

    It takes the whole file to tell, since a task that nobody has answered names no tag.
    """
    tags = {fold(tag): tag for task in takewhile(is_task, values) for each in _answers(task) for tag in each}
    wanted = "label" if options.label_column is None else fold(options.label_column)
    if options.label_column and wanted in tags:
        return tags[wanted]
    if wanted != "label":
        return None
    if len(tags) > 1:
        raise InvalidInput(
            f"The tasks answer several questions. Set label_column to one of {listed(tags.values())}."
        )
    return next(iter(tags.values()), "")


def task_fields(
    task: Json, control: str | None, options: ReadOptions, report: ReadReport
) -> list[tuple[str, Any]]:
    """An exported task as a row. Its label is the commonest answer, and the newest breaks a tie."""
    report.note("The file comes from Label Studio. Its skips, drafts and predictions were left out.")
    data = dict(task["data"])
    table = data.pop(TABLE) if isinstance(data.get(TABLE), dict) else {}
    ids = [data.pop(ID, None), data.pop("id", None), task.get("id")]
    fields = [("id", each) for each in ids if each is not None][:1]
    # A column of such a name in the data is not what people answered.
    taken = {"label"} if control is None else {"label", fold(options.label_column or "label")}
    fields += [(f"{key} (data)" if fold(key) in taken else key, cell) for key, cell in (data | table).items()]
    if control is None:
        return fields
    chosen = [sorted(answer.get(control, [])) for answer in _answers(task)]
    tally = Counter(joined(names) for names in chosen if names or options.multi_label)
    return [*fields, (options.label_column or "label", tally.most_common(1)[0][0] if tally else None)]


def _answers(task: Json) -> list[dict[str, list[str]]]:
    """Newest first."""
    given = sorted(_objects(task.get("annotations")), key=lambda each: str(each.get("updated_at", "")))
    return [choices_in(each) for each in reversed(given) if not each.get("was_cancelled")]


def task_lines(export: "Export") -> Iterator[str]:
    """A list of tasks for Label Studio's Import button. Items without a label carry the model's prediction."""
    layout = TaskLayout(export.columns)
    yield "["
    for number, item in enumerate(export.items):
        task: Json = {"data": layout.data(item.id, item.data), "annotations": [], "predictions": []}
        if item.label is not None:
            # Label Studio takes an imported annotation for ground truth unless it is told otherwise.
            result = export.control.result(item.label)
            task["annotations"].append({"result": result, "ground_truth": False})
        elif item.prediction is not None:
            result = export.control.result(item.prediction)
            task["predictions"].append(
                {"result": result, "score": item.confidence, "model_version": "annotate"}
            )
        yield f"{',' * bool(number)}\n{json.dumps(task, ensure_ascii=False)}"
    yield "\n]\n"


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
