"""Imports a large file into a running server while another project is being labeled.

Run from the checkout: python -m benchmarks.importing FILE
"""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from tests.running import Client, Server, texts

IDLE_SECONDS = 20
LABELS_A_SECOND = 4


def label_times(admin: Client, project: str, truth: dict[str, str]) -> Iterator[float]:
    """Labels for ever, one item a request. Yields how long each took."""
    while True:
        for item in admin.batch(project):
            started = time.perf_counter()
            admin.label(project, [item], truth)
            yield time.perf_counter() - started
            time.sleep(1 / LABELS_A_SECOND)


class Reader:
    """Follows the worker that has an upload's files open."""

    def __init__(self, server: Server) -> None:
        self.server, self.megabytes, self.seconds = server, [], 0.0

    def look(self) -> None:
        for process in self.server.family():
            with suppress(psutil.Error):
                if any(".rows/" in file.path for file in process.open_files()):
                    self.megabytes.append(process.memory_info().rss / 2**20)
                    self.seconds = sum(process.cpu_times()[:2])


def measure(server: Server, path: Path) -> None:
    admin, (items, truth) = server.admin, texts(5000)
    labeled, large = admin.project(items), admin.project()
    admin.settle(labeled)
    times = label_times(admin, labeled, truth)

    def label_until(name: str, finished: Callable[[], bool]) -> float:
        version = admin.ok("GET", labeled)["learning"]["model_version"] or 0
        taken = list(itertools.takewhile(lambda _: not finished(), times))
        versions = admin.ok("GET", labeled)["learning"]["model_version"] - version
        median, tail, worst = np.percentile(taken, [50, 95, 100]) * 1000
        print(f"{name}: {len(taken)} labels, {versions} models, {median:.0f} / {tail:.0f} / {worst:.0f} ms")
        return float(median)

    print("Time to store a label: median / 95th percentile / longest")
    end = time.monotonic() + IDLE_SECONDS
    idle = label_until("Before", lambda: time.monotonic() > end)
    started, reader = time.monotonic(), Reader(server)
    with path.open("rb") as file:
        reply = admin.post(f"{large}/imports", files={"file": file}, data={"add_classes": True})
    address = f"{large}/imports/{reply.raise_for_status().json()['id']}"

    def is_imported() -> bool:
        reader.look()
        return admin.ok("GET", address)["state"] != "running"

    print(f"Ratio of the medians: {label_until('During', is_imported) / idle:.1f}")
    print(admin.ok("GET", address)["message"])
    print(
        f"{time.monotonic() - started:.0f} s, of which the reading worker used {reader.seconds:.0f} CPU seconds"
    )
    quarters = " ".join(f"{part.max():.0f}" for part in np.array_split(reader.megabytes, 4))
    print(f"Its peak resident memory in each quarter of the import: {quarters} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        running = Server(Path(folder), workers=2)
        try:
            measure(running.start(), Path(sys.argv[1]))
        finally:
            running.stop()
