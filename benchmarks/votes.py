"""The combined answer against crowd-kit's Dawid-Skene and the majority, and alpha against `krippendorff`.

    python benchmarks/votes.py DATA_FOLDER

The folder holds crowd_rte.csv.gz, with the columns item, worker, vote and truth. Run it in an environment that has
this package and the rivals: `pip install pandas attrs tqdm krippendorff`, then `pip install --no-deps crowd-kit`.
"""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd

from annotate_server.learning import agreement, votes

DRAWS = 10


def dawid_skene() -> type:
    """crowd-kit's packages import all their methods, and PyTorch with them, so they are entered without that."""
    root = Path(find_spec("crowdkit").origin).parent
    for name in ("aggregation", "aggregation.classification"):
        spec = ModuleSpec(f"crowdkit.{name}", None, is_package=True)
        spec.submodule_search_locations.append(str(root.joinpath(*name.split("."))))
        sys.modules[spec.name] = module_from_spec(spec)
    from crowdkit.aggregation.classification.dawid_skene import DawidSkene

    return DawidSkene


def accuracies(table: pd.DataFrame, rival: type) -> list[float]:
    """Ours, Dawid-Skene's and the majority's. A tied majority gets the credit of a coin toss."""
    truth = table.groupby("item").truth.first()
    ballots = [dict(zip(each.worker, each.vote, strict=True)) for _, each in table.groupby("item")]
    scale, people = votes.learn(ballots, [None] * len(ballots), table.vote.nunique())
    ours = [max(odds, key=odds.get) for odds in (scale.weigh(ballot, people) for ballot in ballots)]
    theirs = rival(n_iter=100).fit_predict(table.rename(columns={"item": "task", "vote": "label"}))
    counts = pd.crosstab(table["item"], table.vote)
    leading = counts.eq(counts.max(axis=1), axis=0)
    majority = np.mean([leading.at[item, label] / leading.loc[item].sum() for item, label in truth.items()])
    return [np.mean(truth == ours), np.mean(theirs[truth.index] == truth), majority]


def main(folder: Path) -> None:
    table, rival = pd.read_csv(folder / "crowd_rte.csv.gz"), dawid_skene()
    ours = agreement.alpha(table.groupby("item").vote.agg(list))
    theirs = krippendorff.alpha(
        value_counts=pd.crosstab(table["item"], table.vote).to_numpy(), level_of_measurement="nominal"
    )
    print(f"alpha: {ours.value:.10f}; krippendorff: {theirs:.10f}\n")
    print("| Votes an item | Ours | Dawid-Skene | Majority |\n|---|---|---|---|")
    rows = {"All 10": accuracies(table, rival)}
    for size in (5, 3, 2):
        draws = (table.sample(frac=1, random_state=seed).groupby("item").head(size) for seed in range(DRAWS))
        rows[f"{size}, mean of {DRAWS} draws"] = np.mean([accuracies(each, rival) for each in draws], axis=0)
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{each:.2%}' for each in row)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
