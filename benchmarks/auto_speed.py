"""CPU time and size of one turn of the default learner, by the number of labels.

    python benchmarks/auto_speed.py FILE... [--labels N]... [--no-encoder]

A turn is what the server does after a batch, with nothing cached: fit the served and the picking model, make
the estimates, score a pool of 5,000 and order 1,000 of it. A fifth of the labels are audit labels.
"""

import argparse
import io
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from annotate_server.learning.cycle import Evidence, Setup, learn
from annotate_server.predicting.encoders.encoder import DEFAULT_ENCODER, load_encoder
from annotate_server.predicting.saved import SavedModel
from annotate_server.simulation import Dataset

POOL, HEAD = 5_000, 1_000


def turn(dataset: Dataset, labels: int) -> tuple[float, float, float]:
    """CPU seconds to train and to rank, and the megabytes that are stored."""
    rows = np.random.default_rng(0).permutation(len(dataset.y))
    pool, candidates = dataset.features.take(rows[-POOL:]), dataset.features.take(rows[-POOL:])
    audited = np.arange(labels) % 5 == 0
    evidence = Evidence(
        dataset.features.take(rows[:labels]), dataset.y[rows[:labels]], audited, 5.0 * audited, pool
    )
    started = time.process_time()
    learned = learn(Setup(len(dataset.classes)), evidence)
    trained = time.process_time()
    learned.picker.order(candidates, learned.picker.score(candidates), HEAD)
    ranked, file = time.process_time(), io.BytesIO()
    assert learned.predictor
    SavedModel(learned.predictor, [], None, []).write(file)
    return trained - started, ranked - trained, file.tell() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--labels", type=int, action="append")
    parser.add_argument("--no-encoder", action="store_true")
    args = parser.parse_args()
    counts = args.labels or [300, 2_000, 20_000]
    print("| Data | Labels | Train, s | Rank, s | Stored, MB |\n|" + " --- |" * 5)
    for path in args.files:
        dataset = Dataset.read(path, rows=max(*counts, POOL))
        if dataset.texts and not args.no_encoder:
            dataset = dataset.encoded(load_encoder(DEFAULT_ENCODER))
        turn(dataset, 20)  # finishes the imports
        for labels in (count for count in counts if count <= len(dataset.y)):
            train, rank, size = turn(dataset, labels)
            print(f"| {dataset.name} | {labels:,} | {train:.2f} | {rank:.2f} | {size:.1f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
