"""The review queue's suspects against cleanlab's, with a tenth of the labels flipped at random.

    python benchmarks/wrong_labels.py DATA_FOLDER trec6 ag_news satellite [--rows 1000] [--trials 3]

Each set is NAME.csv.gz in the folder. Run it in an environment that has this package and `pip install cleanlab`.
cleanlab needs held-out probabilities, and gets two kinds: those of logistic regression in five folds, its default,
on the same features or encoder vectors; and those of our own model.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from annotate_server.learning import registry, suspects
from annotate_server.learning.estimates.held_out import FittedModel
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.encoders.encoder import DEFAULT_ENCODER, load_encoder
from annotate_server.predicting.inputs.matrices import Vectorizer
from annotate_server.simulation import Dataset

FLIPPED = 0.1


def by_cleanlab(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Its issues in its own order, and then the rest by its quality score, so that its list never runs out."""
    issues = find_label_issues(y, probabilities, return_indices_ranked_by="self_confidence", n_jobs=1)
    rest = np.argsort(get_label_quality_scores(y, probabilities))
    return np.concatenate([issues, rest[~np.isin(rest, issues)]])


def trial(dataset: Dataset, seed: int) -> list[float]:
    random, size, n_classes = np.random.default_rng(seed), len(dataset.y), len(dataset.classes)
    wrong = random.permutation(size) < FLIPPED * size
    y = np.where(wrong, (dataset.y + random.integers(1, n_classes, size)) % n_classes, dataset.y)
    features, new_model = dataset.features, partial(registry.new_model, "auto")
    data = TrainingSet(features, y, n_classes, features, seed)
    x = features.vectors if dataset.texts else Vectorizer.of(features).transform(features)
    logistic = cross_val_predict(LogisticRegression(max_iter=1000), x, y, cv=5, method="predict_proba")
    started = time.process_time()
    ours = suspects.find(data, new_model).rows
    seconds = time.process_time() - started
    lists = (
        ours,
        by_cleanlab(y, logistic),
        by_cleanlab(y, FittedModel.of(data, new_model).held_out(np.arange(size))[1]),
    )
    tops = wrong.sum() // 2, wrong.sum()
    return [*(wrong[rows[:top]].sum() / top for top in tops for rows in lists), seconds]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=3)
    given = parser.parse_args()
    rivals = "ours | cleanlab | cleanlab on our model"
    print(f"| Set | Top 5%: {rivals} | Top 10%: {rivals} | CPU seconds |")
    print("|---" * 8 + "|")
    for name in given.names:
        dataset = Dataset.read(given.folder / f"{name}.csv.gz", rows=given.rows)
        dataset = dataset.encoded(load_encoder(DEFAULT_ENCODER)) if dataset.texts else dataset
        *shares, seconds = np.mean([trial(dataset, seed) for seed in range(given.trials)], axis=0)
        print(f"| {name} | {' | '.join(f'{each:.1%}' for each in shares)} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
