"""Labels images through a real server, and prints the learning curve beside the server's own estimate.

Run from the checkout: python -m benchmarks.image_curve ZIP [--pool 4000] [--test 1000] [--labels 500] [--encoder]
ZIP is a zip or folder of labeled images. Its own labels stand in for an annotator.
"""

import argparse
import io
import random
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from annotate_server.files.reading import open_table
from annotate_server.learning.estimates.intervals import Json
from annotate_server.predicting.inputs.image_cells import inline
from annotate_server.predicting.inputs.images import format_of
from tests.running import Client, Server, wait_for

BATCH, SHOWN = 25, (50, 100, 200, 300)
PATIENCE_SECONDS = 3600
Labeled = list[tuple[bytes, str]]


def settled(admin: Client, project: str) -> Json:
    def learning() -> Json | None:
        state = admin.ok("GET", project)["learning"]
        assert not state["error"] and not state["encoder"]["message"], state
        return None if state["busy"] or state["encoder"]["state"] == "encoding" else state

    return wait_for(learning, PATIENCE_SECONDS, pause=0.5)


def upload(admin: Client, project: str, pool: Labeled) -> dict[str, str]:
    """Imports a zip of the images without their labels, and returns those by id."""
    packed, truth = io.BytesIO(), {}
    with zipfile.ZipFile(packed, "w") as archive:
        for number, (content, label) in enumerate(pool):
            archive.writestr(name := f"{number}.{format_of(content)}", content)
            truth[name] = label
    admin.post(f"{project}/imports", files={"file": ("pool.zip", packed.getvalue())}).raise_for_status()
    return truth


def accuracy(admin: Client, project: str, test: Labeled) -> float:
    """On images that the server never stored."""
    right = 0
    for start in range(0, len(test), 50):
        part = test[start : start + 50]
        items = [{"data": {"image": inline(content, f"image/{format_of(content)}")}} for content, _ in part]
        answers = admin.ok("POST", f"{project}/predictions", items=items)["predictions"]
        right += sum(answer["label"] == label for answer, (_, label) in zip(answers, part, strict=True))
    return right / len(test)


def on_the_rest(admin: Client, project: str, truth: dict[str, str]) -> float:
    """The accuracy of the export's predictions for the items that nobody labeled."""
    rows = [row for row in admin.export(project) if row["label"] is None]
    return sum(row["prediction"] == truth[row["id"]] for row in rows) / len(rows)


def run(admin: Client, pool: Labeled, test: Labeled, labels: int, strategy: str) -> None:
    classes = sorted({label for _, label in pool})
    project = admin.project(classes=classes, model="auto", strategy=strategy, batch_size=BATCH)
    truth = upload(admin, project, pool)
    settled(admin, project)
    print("| Labels | New images | Rest of the pool | Audit sample | Estimate |\n|---|---|---|---|---|")
    for done in range(BATCH, labels + 1, BATCH):
        admin.label(project, admin.batch(project), truth)
        learning = settled(admin, project)
        if done in (*SHOWN, labels):
            found = admin.ok("GET", f"{project}/metrics")
            told = found["estimates"]["accuracy"]
            cells = (
                f"{accuracy(admin, project, test):.3f}" if test else "",
                f"{on_the_rest(admin, project, truth):.3f}",
                str(found["audit_size"]),
                f"{told['low']:.2f} to {told['high']:.2f}" if told else "none yet",
            )
            print(f"| {done:,} | {' | '.join(cells)} |", flush=True)
    print(f"Encoder: {learning['encoder']['state']}. {found['model']['reason']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    for name, default in ("pool", 4000), ("test", 1000), ("labels", 500):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--encoder", action="store_true", help="needs the extra `images`")
    given = parser.parse_args()
    with open_table(given.file) as table:
        labeled = [(table.image(str(row.data["image"])), row.label) for row in table.records() if row.label]
    random.Random(0).shuffle(labeled)
    pool, test = labeled[: given.pool], labeled[given.pool :][: given.test]
    with TemporaryDirectory() as folder:
        server = Server(Path(folder), encoder="default" if given.encoder else "none")
        try:
            run(server.start().admin, pool, test, given.labels, given.strategy)
            used = sum(sum(process.cpu_times()[:4]) for process in server.family())
            print(f"The server used {used:.0f} s of CPU time.")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
