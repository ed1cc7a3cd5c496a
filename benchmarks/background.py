"""What training and scoring cost annotators, and what a second worker gains.

Run from the checkout: python -m benchmarks.background TABLE [SIZE]
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.rig import Annotator, Source, project_of, seconds, seconds_to_rerank, serving, settle
from tests.running import ANNOTATE, Server, wait_for

TURNS, ROUNDS = 3, 300


@contextmanager
def workers(server: Server, project: str, *kinds: str) -> Iterator[None]:
    """Each kind is `all` or `retrain`."""
    wait_for(lambda: not server.admin.ok("GET", f"{project}/health")["workers"]["alive"])
    commands = ([str(ANNOTATE), "worker", *["--retrain-only"] * (kind == "retrain")] for kind in kinds)
    started = [subprocess.Popen(each, env=server.environment, stdout=subprocess.DEVNULL) for each in commands]
    try:
        wait_for(lambda: server.admin.ok("GET", f"{project}/health")["workers"]["alive"] >= len(kinds))
        yield
    finally:
        for process in started:
            process.terminate()
            process.wait()


def main(source: Source, size: int) -> None:
    with serving(workers=0) as server:
        admin, idle, busy, rescoring = server.admin, list[float](), list[float](), {1: [], 2: []}
        with workers(server, admin.project(), "all", "all"):
            project = project_of(admin, source, size)
        annotator = Annotator(admin, project, source)
        annotator.round(250)
        for count, taken in rescoring.items():
            with workers(server, project, *["all"] * count):
                for _ in range(TURNS):
                    settle(admin, project)
                    seconds_to_rerank(annotator)
                    taken.append(seconds(lambda: settle(admin, project)))
        for _ in range(TURNS):
            idle += [seconds(annotator.round) for _ in range(ROUNDS)]
            with workers(server, project, "retrain", "all", "all"):
                busy += [seconds(annotator.round) for _ in range(ROUNDS)]
    for name, share in (("Median", 50), ("99th percentile", 99)):
        calm, loaded = 1000 * np.percentile([idle, busy], share, axis=1)
        print(f"{name} of a round: {calm:.1f} ms idle, {loaded:.1f} ms busy ({loaded / calm:.2f}x)")
    one, two = map(median, rescoring.values())
    print(f"Rescoring {size:,} items: {one:.1f} s with one worker, {two:.1f} s with two ({one / two:.2f}x)")


if __name__ == "__main__":
    main(Source(Path(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 200_000)
