"""What each step costs as the pool grows, with the default settings and 300 labels.

Run from the checkout: python -m benchmarks.growth FILE SIZE SIZE...
Every size is a project on one server. Rounds and dashboards take turns, since a machine's speed drifts.
"""

import csv
import sys
from pathlib import Path
from statistics import median

from benchmarks.rig import Annotator, Caller, Source, megabytes, seconds, seconds_to_rerank, serving, settle
from tests.running import Server, wait_for

DASHBOARD = ("", "/health", "/metrics", "/metrics/history", "/decisions/stopping", "/activity", "/drift")
TURNS, ROUNDS = 5, 40


class Pool:
    def __init__(self, server: Server, source: Source, size: int) -> None:
        self.server, self.admin, self.size = server, server.admin, size
        self.path = self.admin.project(classes=source.classes, model="auto", strategy="auto")
        self.annotator = Annotator(self.admin, self.path, source)
        self.figures: dict[str, list[float]] = {}
        with (server.folder / "pool.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, ["id", *source.data(0)])
            writer.writeheader()
            writer.writerows({"id": number, **source.data(number)} for number in range(size))

    def note(self, name: str, value: float) -> None:
        self.figures.setdefault(name, []).append(value)

    def load(self) -> None:
        def upload() -> None:
            with (self.server.folder / "pool.csv").open("rb") as file:
                reply = self.admin.post(f"{self.path}/imports", files={"file": file}).raise_for_status()
            address = f"{self.path}/imports/{reply.json()['id']}"
            wait_for(lambda: self.admin.ok("GET", address)["state"] != "running", 3600, pause=0.25)

        imported = seconds(upload)
        self.note("Import, s", imported)
        self.note("Import and features, s", imported + seconds(lambda: settle(self.admin, self.path)))
        assert self.admin.ok("GET", self.path)["learning"]["featurized"] == self.size
        self.annotator.round(250)
        settle(self.admin, self.path)

    def retrain(self) -> None:
        self.note("Last label to new ranking, s", seconds_to_rerank(self.annotator))
        peak = [0.0]

        def is_done() -> bool:
            peak.append(megabytes(self.server))
            return not self.annotator.call("")["learning"]["busy"]

        wait_for(is_done, 3600, pause=1)
        self.note("Memory while rescoring, MB", max(peak))

    def look(self) -> None:
        call = Caller(f"{self.admin.url}/api/v1{self.path}", f"Bearer {self.admin.token}")
        self.note("Dashboard, ms", 1000 * seconds(lambda: [call(route) for route in DASHBOARD]))

    def export(self) -> None:
        def download() -> None:
            with self.admin.stream("GET", f"{self.path}/export?format=csv") as reply:
                assert sum(part.count(b"\n") for part in reply.iter_bytes()) > self.size

        self.note("Export, s", seconds(download))


def main(source: Source, sizes: list[int]) -> None:
    with serving() as server:
        pools = []
        for size in sizes:
            pools.append(pool := Pool(server, source, size))
            pool.load()
            for _ in range(TURNS):
                pool.retrain()
            pool.export()
        for pool in pools * 2 * TURNS:
            pool.look()
        for pool in pools * TURNS * ROUNDS:
            pool.note("Round, ms", 1000 * seconds(pool.annotator.round))
    print(f"| Items | {' | '.join(f'{size:,}' for size in sizes)} |\n|" + " --- |" * (len(sizes) + 1))
    for name, first in pools[0].figures.items():
        values = [median(pool.figures[name]) for pool in pools]
        print(f"| {name} | {' | '.join(f'{each:,.2f} ({each / median(first):.2f}x)' for each in values)} |")


if __name__ == "__main__":
    main(Source(Path(sys.argv[1])), list(map(int, sys.argv[2:])))
