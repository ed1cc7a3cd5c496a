"""The same margin and committee experiments here and in scikit-activeml: curves and CPU time, side by side.

    uv venv /tmp/rival && uv pip install --python /tmp/rival/bin/python scikit-activeml .
    /tmp/rival/bin/python benchmarks/scikit_activeml.py FILE... [--synthetic] [--budget N] [--trials N]

Both get the same splits, first labels, scaled float32 columns, penalty and measuring code, on one
thread. The scaling counts toward our time only. The rival's model is fitted once a round, not again to query.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import QueryByCommittee, UncertaintySampling
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from annotate_server.predicting.inputs.features import Floats
from annotate_server.predicting.inputs.matrices import Vectorizer
from annotate_server.simulation import Dataset, Method, Protocol
from annotate_server.simulation.measures import measure
from annotate_server.simulation.protocols import Trial
from annotate_server.simulation.runs import POOL_SAMPLE, run
from annotate_server.simulation.statistics import half_width

Curve = list[dict[str, Any]]


def rival(trial: Trial, x: Floats, test_x: Floats, strategy: str, protocol: Protocol) -> Curve:
    solver = "newton-cholesky" if x.shape[1] <= 64 else "lbfgs"  # the quicker one
    wrapped = partial(SklearnClassifier, classes=np.arange(trial.n_classes), random_state=trial.seed)
    model = wrapped(LogisticRegression(solver=solver, max_iter=200))
    if strategy == "margin":
        query = partial(
            UncertaintySampling("margin_sampling", random_state=trial.seed).query, clf=model, fit_clf=False
        )
    else:
        bagging = BaggingClassifier(
            LogisticRegression(solver=solver, max_iter=200), 10, random_state=trial.seed
        )
        query = partial(
            QueryByCommittee("vote_entropy", random_state=trial.seed).query, ensemble=wrapped(bagging)
        )
    known, curve, picks = np.full(len(x), np.nan), [], trial.first
    while True:
        known[picks] = trial.y[picks]
        probabilities = model.fit(x, known).predict_proba(test_x)
        curve.append(measure(trial.test_y, probabilities.argmax(axis=1), probabilities, trial.positive))
        left = min(protocol.budget, len(x)) - int(np.isfinite(known).sum())
        if not left:
            return curve
        picks = query(x, known, batch_size=min(protocol.batch_size, left))


def timed(work: Callable[[], Curve]) -> tuple[float, float, float]:
    """CPU seconds, and the curve's mean F1 and AUC in percent."""
    started = time.process_time()
    curve = work()
    seconds = time.process_time() - started
    return seconds, 100 * np.mean([p["f1"] for p in curve]), 100 * np.mean([p["auc"] for p in curve])


def pair(dataset: Dataset, strategy: str, protocol: Protocol, number: int) -> Floats:
    trial, fresh = protocol.trial(dataset, number), protocol.trial(dataset, number)
    scaler = Vectorizer(trial.pool.sample(POOL_SAMPLE))
    theirs = partial(
        rival, trial, scaler.transform(trial.pool), scaler.transform(trial.test), strategy, protocol
    )
    return np.array([timed(lambda: run(fresh, Method(strategy, "logistic"), protocol).curve), timed(theirs)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="tables; scikit-activeml takes no sparse text")
    parser.add_argument("--synthetic", action="store_true", help="add a generated set of 1,000 columns")
    parser.add_argument("--strategy", action="append", choices=["margin", "qbc"])
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--trials", type=int, default=5)
    args = parser.parse_args()
    protocol = Protocol(args.budget, trials=args.trials, test_size=1_000)
    print("| Data | Strategy | Our CPU s | Their CPU s | Ratio | Our F1 | Ours less theirs: F1 | AUC |")
    print("|" + " --- |" * 8)
    for dataset in [*map(Dataset.read, args.files), *([Dataset.synthetic(0.25)] if args.synthetic else [])]:
        for strategy in args.strategy or ["margin", "qbc"]:
            pair(dataset, strategy, Protocol(budget=40, sub_pool=200), 0)  # lets both finish their imports
            ours, theirs = np.stack(
                [pair(dataset, strategy, protocol, n) for n in range(args.trials)], axis=1
            )
            times = ours[:, 0].mean(), theirs[:, 0].mean()
            gaps = [f"{gap.mean():+.1f} ± {half_width(gap):.1f}" for gap in (ours - theirs)[:, 1:].T]
            cells = [
                *(f"{t:.2f}" for t in times),
                f"{times[1] / times[0]:.1f}",
                f"{ours[:, 1].mean():.1f}",
                *gaps,
            ]
            print(f"| {dataset.name} | {strategy} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
