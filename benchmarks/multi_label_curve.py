"""Labels a multi-label file through a real server, and prints its learning curve beside the server's estimates.

Run from the checkout: python -m benchmarks.multi_label_curve FILE [--pool 3000] [--test 2000] [--labels 1000]
The file needs the columns `id`, `text` and `label`. Its own labels stand in for an annotator.
"""

import argparse
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.preprocessing import MultiLabelBinarizer

from annotate_server.files.reading import ReadOptions, Record, open_table
from annotate_server.labeling.projects import catalog
from annotate_server.labeling.training import fitting
from annotate_server.labeling.work.plan import Plan
from annotate_server.learning.estimates.intervals import Json
from annotate_server.learning.names import NO_CLASS
from tests.running import Client, Server, wait_for

BATCH, SHOWN = 50, (100, 250, 500, 750)
PATIENCE_SECONDS = 900


def classes_of(record: Record) -> list[str]:
    return [] if record.label in (None, NO_CLASS) else str(record.label).split("|")


def settled(admin: Client, project: str) -> Json:
    def learning() -> Json | None:
        state = admin.ok("GET", project)["learning"]
        assert not state["error"], state["error"]
        return None if state["busy"] or state["encoder"]["state"] == "encoding" else state

    return wait_for(learning, PATIENCE_SECONDS, pause=0.5)


def on_test(admin: Client, project: str, test: list[Record], names: list[str]) -> list[float]:
    """Accuracy, micro F1, macro F1 and macro AUC, on items that the server never stored."""
    answers = []
    for start in range(0, len(test), 1000):
        items = [{"data": record.data} for record in test[start : start + 1000]]
        answers += admin.ok("POST", f"{project}/predictions", items=items)["predictions"]
    encode = MultiLabelBinarizer(classes=names).fit_transform
    actual, chosen = encode(map(classes_of, test)), encode(each["label"] for each in answers)
    chances = np.array([[each["probabilities"][name] for name in names] for each in answers])
    present = actual.any(axis=0)
    return [
        (actual == chosen).all(axis=1).mean(),
        *(f1_score(actual, chosen, average=kind, zero_division=0) for kind in ("micro", "macro")),
        roc_auc_score(actual[:, present], chances[:, present]),
    ]


def retrain_seconds(server: Server, project: str) -> float:
    """The CPU time of a worker's retrain with its estimates, repeated in this process."""
    stored = catalog.named(server.services, project.removeprefix("/projects/"))
    assert stored
    with server.services.database.read() as connection:
        plan = Plan.load(connection, stored.id)
    started = time.process_time()
    fitting.learn(server.services, plan)
    return time.process_time() - started


def run(server: Server, pool: list[Record], test: list[Record], labels: int) -> None:
    admin = server.admin
    names = sorted({name for record in pool + test for name in classes_of(record)})
    items = [{"id": record.id, "data": record.data} for record in pool]
    project = admin.project(items, names, multi_label=True, model="auto", strategy="auto", batch_size=BATCH)
    truth = {record.id: classes_of(record) for record in pool}
    settled(admin, project)
    print("| Labels | Audit | Accuracy | Micro F1 | Macro F1 | Macro AUC |\n|---|---|---|---|---|---|")
    for done in range(BATCH, labels + 1, BATCH):
        admin.label(project, admin.batch(project), truth)
        learning = settled(admin, project)
        if done in (*SHOWN, labels):
            found = admin.ok("GET", f"{project}/metrics")
            estimates = (
                found["estimates"]["accuracy"],
                found["micro"]["f1"],
                *map(found["macro"].get, ("f1", "auc")),
            )
            ranges = [f"{each['low']:.2f} to {each['high']:.2f}" if each else "none" for each in estimates]
            cells = (
                f"{true:.3f} ({text})"
                for true, text in zip(on_test(admin, project, test, names), ranges, strict=True)
            )
            print(f"| {done:,} | {found['audit_size']} | {' | '.join(cells)} |", flush=True)
    print(f"Encoder: {learning['encoder']['state']}. {found['summary']}")
    print(f"A retrain at {labels:,} labels takes {retrain_seconds(server, project):.1f} s of CPU time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    for name, default in ("pool", 3000), ("test", 2000), ("labels", 1000):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with open_table(given.file, ReadOptions(multi_label=True)) as table:
        records = list(islice(table.records(), given.pool + given.test))
    with TemporaryDirectory() as folder:
        server = Server(Path(folder), encoder="default")
        try:
            run(server.start(), records[: given.pool], records[given.pool :], given.labels)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
