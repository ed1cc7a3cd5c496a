"""Does advice state its doubt? The end of the wrong-label list, ties and reliabilities, and unfound items.

    python -m benchmarks.advice suspects FOLDER SET...
    python -m benchmarks.advice teams
    python -m benchmarks.advice unfound FOLDER SET...

Each set is NAME.csv.gz in the folder, with a `label` column.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

from annotate_server.labeling.annotating.tallying import TIE
from annotate_server.learning import audit, cycle, registry, suspects, votes
from annotate_server.learning.estimates import progress
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.inputs.features import Features, Integers
from benchmarks.intervals import evidence_of, load

CHECKED, FLIPPED, SEARCHED = 800, 0.1, 2_100
TEAMS = [(3, 4, 30), (3, 4, 110), (3, 2, 110), (5, 10, 110), (5, 2, 500)]  # people, classes, shared items


def slipped(y: Integers, wrong: np.ndarray, n_classes: int, rng: np.random.Generator) -> Integers:
    return np.where(wrong, (y + rng.integers(1, n_classes, len(y))) % n_classes, y)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("suspects")
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("sets", nargs=-1)
@click.option("--trials", default=3)
def list_ends(folder: Path, sets: list[str], trials: int) -> None:
    print("| Set | Listed | Flipped among them | Flips found | Disputed in all |")
    for name in sets:
        features, truth = load(folder / f"{name}.csv.gz", "auto", CHECKED)
        n_classes, rows = int(truth.max()) + 1, []
        for seed in range(trials):
            rng = np.random.default_rng(seed)
            wrong = rng.permutation(len(truth)) < FLIPPED * len(truth)
            data = TrainingSet(features, slipped(truth, wrong, n_classes, rng), n_classes, features, seed)
            found = suspects.find(data, partial(registry.new_model, "auto"))
            hits = wrong[found.rows[: found.likely]].sum()
            rows.append((found.likely, hits / max(1, found.likely), hits / wrong.sum(), len(found.rows)))
        print("| {} | {:.0f} | {:.0%} | {:.0%} | {:.0f} |".format(name, *np.mean(rows, axis=0)), flush=True)


@main.command()
@click.option("--trials", default=200)
def teams(trials: int) -> None:
    """Everyone labels every item, and is right on a share that is drawn from chance to 98%."""
    print(
        "| People | Classes | Items | Coverage | Width | Ties among splits | Right on ties | On other splits |"
    )
    for size, n_classes, items in TEAMS:
        held, splits = [], []
        for seed in range(trials):
            rng = np.random.default_rng(seed)
            truth, skills = rng.integers(n_classes, size=items), rng.uniform(1 / n_classes, 0.98, size)
            said = [slipped(truth, rng.random(items) > skill, n_classes, rng) for skill in skills]
            ballots = [dict(enumerate(map(str, row))) for row in np.transpose(said)]
            scale, people = votes.learn(ballots, [None] * items, n_classes)
            ends = [(*each.interval, skills[person]) for person, each in people.items()]
            held += [(low <= skill <= high, high - low) for low, high, skill in ends]
            for ballot, true in zip(ballots, truth, strict=True):
                if len(odds := scale.weigh(ballot, people)) > 1:
                    splits.append((scale.lead(ballot, people) < TIE, max(odds, key=odds.get) == str(true)))
        tie, right = np.transpose(splits)
        shares = (*np.mean(held, axis=0), tie.mean(), right[tie].mean(), right[~tie].mean())
        print(
            f"| {size} | {n_classes} | {items} | {' | '.join(f'{each:.0%}' for each in shares)} |", flush=True
        )


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("sets", nargs=-1)
@click.option("--trials", default=6)
def unfound(folder: Path, sets: list[str], trials: int) -> None:
    print("| Set | Unfound | Mean error | Bias | Coverage |")
    for name in sets:
        features, y = load(folder / f"{name}.csv.gz", "auto", SEARCHED)
        rows = [row for seed in range(trials) for row in searched(features, y, seed)]
        print("| {} | {:.0f} | {:.0f} | {:+.0f} | {:.0%} |".format(name, *np.mean(rows, axis=0)), flush=True)


def searched(features: Features, y: Integers, seed: int) -> Iterator[tuple[int, int, int, bool]]:
    """A search for the rarer of two classes with the strategy `relevance`, judged at 150, 300 and 400 labels."""
    size, positive = len(y), int(np.bincount(y).argmin())
    setup = cycle.Setup(2, strategy="relevance", batch_size=50, seed=seed, positive=positive)
    keys, drawn_from, done = (
        audit.draw_orders(map(str, range(size)), seed),
        np.zeros(size, int),
        np.zeros(size, bool),
    )
    ties = 1e-9 * np.random.default_rng(seed).random(size)
    learned = cycle.learn(setup, evidence_of(setup, features, y, keys, drawn_from, done, features))
    for labeled in (30, 60, 100, 150, 200, 300, 400):
        wanted = round(labeled * setup.random_share) - np.count_nonzero(drawn_from)
        picks = np.argsort(np.where(done, 2, keys))[:wanted]
        drawn_from[picks], done[picks] = size, True
        scores = np.where(done, -np.inf, learned.picker.score(features) + ties)
        done[np.argsort(-scores)[: labeled - done.sum()]] = True
        evidence = evidence_of(setup, features, y, keys, drawn_from, done, features)
        learned = cycle.learn(setup, evidence, assess=labeled in (150, 300, 400))
        if learned.report:
            found, true = progress.unfound(learned.report, positive, size), int(np.sum(y[~done] == positive))
            error = found["value"] - true
            yield true, abs(error), error, found["low"] <= true <= found["high"]


if __name__ == "__main__":
    main()
