"""Reading the tasks that Label Studio exports."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from annotate_server.errors import InvalidInput
from annotate_server.files.label_studio import ID, TABLE, Json
from annotate_server.files.source import ReadOptions, ReadReport, listed
from annotate_server.files.table.class_lists import joined
from annotate_server.learning.names import fold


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


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
