"""The defaults against scikit-activeml's strategies: mean macro-F1 over the learning curve.

    uv venv /tmp/rival && uv pip install --python /tmp/rival/bin/python scikit-activeml .
    /tmp/rival/bin/python benchmarks/auto_rivals.py FILE... [--rows N] [--budget N] [--trials N]

The protocol is that of auto_curves.py. The rivals' model is a random forest on a table, and logistic regression
on our encoder's vectors on text.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from auto_curves import MARKS, batch_size, macro_f1, ours, read, split
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, Clue, Falcun, UncertaintySampling
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from annotate_server.predicting.inputs.matrices import Vectorizer, dense
from annotate_server.simulation import Dataset

RIVALS = {
    "Margin": partial(UncertaintySampling, "margin_sampling"),
    "BADGE": Badge,
    "CLUE": Clue,
    "FALCUN": Falcun,
}


def rival(dataset: Dataset, seed: int, budget: int, strategy: Any) -> list[float]:
    if dataset.texts:
        x, model = dataset.features.vectors, LogisticRegression(C=10, max_iter=300)
    else:
        x = dense(Vectorizer.of(dataset.features).transform(dataset.features))
        model = RandomForestClassifier(random_state=seed)
    model = SklearnClassifier(model, classes=np.arange(len(dataset.classes)), random_state=seed)
    (pool, test), rng = split(dataset, seed), np.random.default_rng(seed)
    known, curve, labeled = np.full(len(pool), np.nan), [], 0
    while labeled < budget:
        size = batch_size(labeled)
        if len(np.unique(known[np.isfinite(known)])) > 1:
            picks = strategy.query(
                x[pool], known, model, False, batch_size=size
            )  # False: it is fitted already
        else:
            picks = rng.choice(np.flatnonzero(np.isnan(known)), size, replace=False)
        known[picks] = dataset.y[pool[picks]]
        labeled += size
        model.fit(x[pool], known)
        if labeled in MARKS:
            curve.append(macro_f1(dataset.y[test], model.predict_proba(x[test]).argmax(axis=1)))
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=3_000)
    parser.add_argument("--budget", type=int, default=200, choices=MARKS)
    parser.add_argument("--trials", type=int, default=3)
    args = parser.parse_args()
    print(f"| Data | {' | '.join(RIVALS)} | Auto |\n|" + " --- |" * (len(RIVALS) + 2))
    for path in args.files:
        dataset, seeds = read(path, args.rows), range(args.trials)
        curves = [
            [rival(dataset, n, args.budget, new(random_state=n)) for n in seeds] for new in RIVALS.values()
        ]
        curves.append([ours(dataset, seed, args.budget)[0] for seed in seeds])
        print(f"| {dataset.name} | {' | '.join(f'{np.mean(each):.1f}' for each in curves)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
