"""The defaults against scikit-activeml's strategies: mean macro-F1 over the learning curve, and calibration.

    uv venv /tmp/rival && uv pip install --python /tmp/rival/bin/python scikit-activeml .
    /tmp/rival/bin/python benchmarks/auto_rivals.py FILE... [--rows N] [--budget N] [--trials N]

All methods get the same splits and start with no labels. The rivals' model is a random forest on a table, and
logistic regression on our encoder's vectors on text. They pick at random until they have seen two classes.
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from skactiveml import pool as strategies
from skactiveml.classifier import SklearnClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

from annotate_server.learning.cycle import Evidence, Setup, learn
from annotate_server.learning.encoder import DEFAULT_ENCODER, load_encoder
from annotate_server.learning.features import Floats, Integers
from annotate_server.learning.matrices import Vectorizer, dense
from annotate_server.simulation import Dataset, Protocol
from annotate_server.simulation.protocols import Trial

MARKS = (20, 40, 60, 100, 150, 200, 300, 400, 500)
BATCH, RANDOM = 10, 2
RIVALS = {
    "Random": None,
    "Margin": lambda seed: strategies.UncertaintySampling("margin_sampling", random_state=seed),
    "BADGE": lambda seed: strategies.Badge(random_state=seed),
    "CLUE": lambda seed: strategies.Clue(random_state=seed),
    "FALCUN": lambda seed: strategies.Falcun(random_state=seed),
}


def ours(trial: Trial, budget: int, with_encoder: bool = True) -> tuple[float, float]:
    """Mean macro-F1 over the marks, and the calibration error at the last."""
    trial = trial if with_encoder else trial.without_vectors()
    setup, rows, curve = Setup(trial.n_classes, seed=trial.seed), np.empty(0, int), []
    reserved = trial.keys < setup.reserve
    draw = iter(np.argsort(trial.keys))
    while True:
        evidence = Evidence(
            trial.pool.take(rows), trial.y[rows], reserved[rows], np.zeros(len(rows)), trial.pool
        )
        learned = learn(setup, evidence, assess=False)
        if len(rows) in MARKS and learned.predictor:
            classes, probabilities = learned.predictor.predict(trial.test)
            curve.append(macro_f1(trial, classes))
        elif len(rows) in MARKS:
            curve.append(macro_f1(trial, np.full(len(trial.test), trial.y[rows[0]])))
        if len(rows) >= budget:
            return np.mean(curve), calibration_error(
                trial.test_y, probabilities
            ) if learned.predictor else np.nan
        free = np.setdiff1d(np.flatnonzero(~reserved), rows)
        scores = learned.picker.score(trial.pool)[free]
        active = free[learned.picker.order(trial.pool.take(free), scores, BATCH - RANDOM)]
        rows = np.concatenate([rows, active, [next(draw) for _ in range(RANDOM)]])


def rival(trial: Trial, budget: int, new_strategy: Any) -> tuple[float, float]:
    if trial.pool.vectors.shape[1]:
        x, test_x, model = trial.pool.vectors, trial.test.vectors, LogisticRegression(C=10, max_iter=300)
    else:
        x, test_x = (dense(Vectorizer.of(trial.pool).transform(part)) for part in (trial.pool, trial.test))
        model = RandomForestClassifier(random_state=trial.seed)
    model = SklearnClassifier(model, classes=np.arange(trial.n_classes), random_state=trial.seed)
    strategy = new_strategy and new_strategy(trial.seed)
    known, curve, rng = np.full(len(x), np.nan), [], np.random.default_rng(trial.seed)
    for labeled in range(BATCH, budget + 1, BATCH):
        if strategy and len(np.unique(known[np.isfinite(known)])) > 1:
            picks = strategy.query(x, known, clf=model, fit_clf=False, batch_size=BATCH)
        else:
            picks = rng.choice(np.flatnonzero(np.isnan(known)), BATCH, replace=False)
        known[picks] = trial.y[picks]
        if strategy or labeled in MARKS:
            model.fit(x, known)
        if labeled in MARKS:
            probabilities = model.predict_proba(test_x)
            curve.append(macro_f1(trial, probabilities.argmax(axis=1)))
    return np.mean(curve), calibration_error(trial.test_y, probabilities)


def macro_f1(trial: Trial, classes: Integers) -> float:
    return 100 * f1_score(trial.test_y, classes, average="macro")


def calibration_error(y: Integers, probabilities: Floats) -> float:
    """The gap between the top probability and how often it is right, over ten bins, in points."""
    top = probabilities.max(axis=1)
    gaps = np.bincount((top * 10).astype(int).clip(max=9), top - (probabilities.argmax(axis=1) == y))
    return 100 * np.abs(gaps).sum() / len(y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=4_500)
    parser.add_argument("--budget", type=int, default=200, choices=MARKS)
    parser.add_argument("--trials", type=int, default=2)
    args = parser.parse_args()
    protocol = replace(Protocol(args.budget), bootstrap=0, test_share=1 / 3)
    print(f"| Data | Auto | Auto, no encoder | {' | '.join(RIVALS)} | Calibration error: auto | margin |")
    print("|" + " --- |" * (len(RIVALS) + 5))
    for path in args.files:
        dataset = Dataset.read(path, rows=args.rows)
        dataset = dataset.encoded(load_encoder(DEFAULT_ENCODER)) if dataset.texts else dataset
        trials = [protocol.trial(dataset, number) for number in range(args.trials)]
        own = np.mean([ours(trial, args.budget) for trial in trials], axis=0)
        plain = f"{np.mean([ours(t, args.budget, False)[0] for t in trials]):.1f}" if dataset.texts else ""
        theirs = {
            name: np.mean([rival(t, args.budget, new) for t in trials], axis=0)
            for name, new in RIVALS.items()
        }
        figures = [*(result[0] for result in theirs.values()), own[1], theirs["Margin"][1]]
        print(
            f"| {dataset.name} | {own[0]:.1f} | {plain} | {' | '.join(f'{n:.1f}' for n in figures)} |",
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
