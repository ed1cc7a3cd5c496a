"""Accuracy after 300 labels in a real Label Studio, in its own order and in ours.

Run from the checkout, with LABEL_STUDIO set as for the tests: python -m benchmarks.label_studio FILE [TRIALS]
FILE has a `label` column, which plays the annotator.
"""

import random
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from annotate_server.files.reading import ReadOptions, Record, open_table
from tests.label_studio.real import TOKEN, LabelStudio, Person
from tests.label_studio.shapes import config, result
from tests.running import Client, Server, wait_for

POOL, TEST, LABELS, BATCH = 3000, 2000, 300, 20


def connect(admin: Client, url: str, theirs: int) -> str:
    made = admin.ok(
        "POST", "/label-studio/links", url=url, studio_project=theirs, token=TOKEN, project=f"p{theirs}"
    )
    return f"/projects/{made['project']}"


def settle(admin: Client, ours: str, labeled: int) -> None:
    def is_settled() -> bool:
        project, link = admin.ok("GET", ours), admin.ok("GET", f"{ours}/label-studio")
        busy = project["learning"]["busy"] or any(link["behind"].values())
        return project["counts"]["labeled"] == labeled and not busy

    wait_for(lambda: is_settled() and is_settled(), 1800, pause=0.5)


def label(person: Person, theirs: int, truth: dict[str, str | None], count: int) -> None:
    for _ in range(count):
        task = person.next_task(theirs)
        person.submit(task["id"], truth[task["data"]["id"]])


def accuracy(
    admin: Client, studio: LabelStudio, pool: list[Record], test: list[Record], steered: bool
) -> float:
    """Either way, the server's default model learns from the labels. Only their choice differs."""
    person, truth = studio.admin, {row.id: row.label for row in pool}
    label_config = config(sorted({str(row.label) for row in pool + test}))
    theirs = person.ok("POST", "/projects/", {"title": "Benchmark", "label_config": label_config})["id"]
    tasks: list[dict[str, Any]] = [{"data": {"id": row.id, **row.data}} for row in pool]
    # Its own order is that of the import, so those labels can come with the tasks.
    for task, row in zip(tasks[: 0 if steered else LABELS], pool, strict=False):
        task["annotations"] = [{"result": result(row.label), "ground_truth": False}]
    person.ok("POST", f"/projects/{theirs}/import", tasks)
    ours = connect(admin, studio.url, theirs)
    for done in range(0, LABELS, BATCH) if steered else ():
        settle(admin, ours, done)  # a script is far quicker than a person
        label(person, theirs, truth, BATCH)
    settle(admin, ours, LABELS)
    admin.ok("DELETE", f"{ours}/label-studio")
    parts = ([{"data": row.data} for row in test[start : start + 250]] for start in range(0, len(test), 250))
    guesses = [
        each for part in parts for each in admin.ok("POST", f"{ours}/predictions", items=part)["predictions"]
    ]
    return mean(guess["label"] == row.label for guess, row in zip(guesses, test, strict=True))


def main(file: Path, trials: int) -> None:
    with open_table(file, ReadOptions()) as table:
        rows = list(table.records())
    with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
        server, studio = Server(Path(ours), encoder="default"), LabelStudio(Path(theirs))
        try:
            server.start()
            studio.start()
            for trial in range(trials):
                drawn = random.Random(trial).sample(rows, POOL + TEST)
                for steered in True, False:
                    found = accuracy(server.admin, studio, drawn[:POOL], drawn[POOL:], steered)
                    print(f"trial {trial}, {'our' if steered else 'its own'} order: {found:.1%}", flush=True)
        finally:
            server.stop()
            studio.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3)
