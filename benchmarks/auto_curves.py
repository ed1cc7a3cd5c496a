"""The defaults against what a user of scikit-learn would set up: mean macro-F1 over the learning curve.

    python benchmarks/auto_curves.py FILE... [--rows N] [--trials N]

Two thirds of the rows are the pool and the rest the test set. Every method starts with no labels and buys 500, in
batches of 10 and from 200 on of 25. A fifth of our labels are random picks. The baselines see standardized
columns or tf-idf, and pick at random until they have seen two classes.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from annotate_server.learning.cycle import Evidence, Setup, learn
from annotate_server.predicting.encoders.encoder import DEFAULT_ENCODER, load_encoder
from annotate_server.predicting.inputs.features import Floats, Integers
from annotate_server.predicting.inputs.matrices import Vectorizer, dense
from annotate_server.simulation import Dataset

MARKS = (20, 40, 60, 100, 150, 200, 300, 400, 500)


def read(path: Path, rows: int) -> Dataset:
    dataset = Dataset.read(path, rows=rows)
    return dataset.encoded(load_encoder(DEFAULT_ENCODER)) if dataset.texts else dataset


def split(dataset: Dataset, seed: int) -> list[Integers]:
    """The rows of the pool, and those of the test set."""
    return np.split(np.random.default_rng(seed).permutation(len(dataset.y)), [len(dataset.y) * 2 // 3])


def batch_size(labeled: int) -> int:
    return 10 if labeled < 200 else 25


def macro_f1(y: Integers, classes: Integers) -> float:
    return 100 * f1_score(y, classes, average="macro")


def ours(dataset: Dataset, seed: int, budget: int = MARKS[-1]) -> tuple[list[float], float]:
    """Macro-F1 at each mark, and the calibration error at the last."""
    (pool, y), (test, test_y) = (
        (dataset.features.take(part), dataset.y[part]) for part in split(dataset, seed)
    )
    setup, rows, curve, error = Setup(len(dataset.classes), seed=seed), np.empty(0, int), [], np.nan
    reserved, draw = np.arange(len(y)) < setup.reserve * len(y), iter(range(len(y)))
    while True:
        # Between the marks only the picking model is needed.
        known = rows if len(rows) in MARKS else rows[~reserved[rows]]
        evidence = Evidence(pool.take(known), y[known], reserved[known], np.zeros(len(known)), pool)
        learned = learn(setup, evidence, assess=False)
        if len(rows) in MARKS and learned.predictor:
            classes, probabilities = learned.predictor.predict(test)
            curve.append(macro_f1(test_y, classes))
            error = calibration_error(test_y, probabilities)
        elif len(rows) in MARKS:
            curve.append(macro_f1(test_y, np.full(len(test), y[rows[0]])))
        if len(rows) >= budget:
            return curve, error
        free, size = np.setdiff1d(np.flatnonzero(~reserved), rows), batch_size(len(rows))
        scores = learned.picker.score(pool)[free]
        active = free[learned.picker.order(pool.take(free), scores, size - size // 5)]
        rows = np.concatenate([rows, active, [next(draw) for _ in range(size // 5)]])


def baseline(dataset: Dataset, seed: int, x: Any, model: Any, by_margin: bool) -> list[float]:
    (pool, test), y, rows, curve = split(dataset, seed), dataset.y, np.empty(0, int), []
    queue = np.random.default_rng(seed).permutation(pool)
    while len(rows) < MARKS[-1]:
        rows = np.append(rows, queue[~np.isin(queue, rows)][: batch_size(len(rows))])
        fitted = (by_margin or len(rows) in MARKS) and len(set(y[rows])) > 1
        if fitted:
            model.fit(x[rows], y[rows])
        if fitted and by_margin:
            top = np.sort(model.predict_proba(x[pool]))
            queue = pool[np.argsort(top[:, -1] - top[:, -2], kind="stable")]
        if len(rows) in MARKS:
            curve.append(
                macro_f1(y[test], model.predict(x[test]) if fitted else np.full(len(test), y[rows[0]]))
            )
    return curve


def calibration_error(y: Integers, probabilities: Floats) -> float:
    """The gap between the top probability and how often it is right, over ten bins, in points."""
    top = probabilities.max(axis=1)
    gaps = np.bincount((top * 10).astype(int).clip(max=9), top - (probabilities.argmax(axis=1) == y))
    return 100 * np.abs(gaps).sum() / len(y)


def row(dataset: Dataset, trials: int) -> list[float]:
    if dataset.texts:
        x = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(dataset.texts)
        logistic = LogisticRegression(C=10, max_iter=300)
        third = dataset.features.vectors, logistic, True
    else:
        x = StandardScaler().fit_transform(dense(Vectorizer(dataset.features).transform(dataset.features)))
        logistic = LogisticRegression(max_iter=300)
        third = x, RandomForestClassifier(random_state=0), True
    setups = (x, logistic, False), (x, logistic, True), third
    theirs = np.mean(
        [[baseline(dataset, seed, *setup) for setup in setups] for seed in range(trials)], axis=0
    )
    curves, errors = zip(*(ours(dataset, seed) for seed in range(trials)), strict=True)
    own, means = np.mean(curves, axis=0), theirs.mean(axis=1)
    needed = np.interp(theirs[0, -1], np.maximum.accumulate(own), MARKS, right=np.inf)
    lead = own.mean() - means[: 2 if dataset.texts else 3].max()
    return [*means, own.mean(), lead, MARKS[-1] / needed, float(np.mean(errors))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=7_500)
    parser.add_argument("--trials", type=int, default=3)
    args = parser.parse_args()
    print("| Data | Logistic, random | Logistic, margin | Forest or encoder, margin | Auto | Lead ", end="")
    print("| Times fewer labels | Calibration error |\n|" + " --- |" * 8)
    for path in args.files:
        dataset = read(path, args.rows)
        print(f"| {dataset.name} | {' | '.join(f'{n:.1f}' for n in row(dataset, args.trials))} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
