"""Fifty annotators work at once, beside an open dashboard. It fails on any error, lost label or item served twice.

Run from the checkout: python -m benchmarks.fifty_annotators FILE sqlite|postgresql [SECONDS]
Each takes batches of ten and sends every label by itself, after two seconds of thought on average.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks.growth import DASHBOARD
from benchmarks.rig import Annotator, Source, project_of, seconds, serving, settle
from tests.postgres import Postgres
from tests.running import Client

ANNOTATORS, POOL, THOUGHT_SECONDS = 50, 50_000, 2.0


def work(annotator: Annotator, seed: int, end: float) -> dict[str, float]:
    """How long each label took to store, by item."""
    chance, taken = random.Random(seed), {}
    while time.monotonic() < end:
        for item in annotator.take(10):
            time.sleep(chance.uniform(0, 2 * THOUGHT_SECONDS))
            assert item not in taken, f"{item} came back after its label"
            taken[item] = seconds(lambda: annotator.label([item]))  # noqa: B023
            if time.monotonic() > end:
                break
    return taken


def watch(admin: Client, project: str, end: float) -> None:
    while time.monotonic() < end:
        for route in DASHBOARD:
            admin.ok("GET", project + route)
        time.sleep(3)


def main(source: Source, database: str, duration: float) -> None:
    with ExitStack() as stack:
        url = stack.enter_context(closing(Postgres())).new_database() if database == "postgresql" else None
        admin = stack.enter_context(serving(database_url=url)).admin
        project = project_of(admin, source, POOL)
        team, end = (
            [Annotator(admin, project, source) for _ in range(ANNOTATORS)],
            time.monotonic() + duration,
        )
        with ThreadPoolExecutor(ANNOTATORS) as threads:
            working = [threads.submit(work, each, seed, end) for seed, each in enumerate(team)]
            watch(admin, project, end)
        done = [each.result() for each in working]
        settle(admin, project)
        learning = admin.ok("GET", project)["learning"]
        stored = {row["id"]: row["label"] for row in admin.export(project) if row["label"]}
    assert stored == {item: source[item] for each in done for item in each}, "a label was lost"
    assert len(stored) == sum(map(len, done)), "an item was served twice"
    assert (learning["labels_used"], learning["error"]) == (len(stored), None), learning
    usual, tail = 1000 * np.percentile([taken for each in done for taken in each.values()], [50, 99])
    print(
        f"{database}: {len(stored):,} labels and {learning['model_version']} model versions, with no error."
    )
    print(f"Storing a label took {usual:.0f} ms at the median, and {tail:.0f} ms at the 99th percentile.")


if __name__ == "__main__":
    main(Source(Path(sys.argv[1])), sys.argv[2], float(sys.argv[3]) if sys.argv[3:] else 300)
