"""What a set of runs says: mean curves, scores and comparisons."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from annotate_server.learning.estimates.measures import MEASURES
from annotate_server.predicting.inputs.features import Floats
from annotate_server.simulation.runs import Run
from annotate_server.simulation.statistics import Ranks, Verdict, rank, verdict

Pairs = Literal["points", "trials"]


class Results:
    """The runs of one protocol, in which every method had the same trials of every data set."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)
        self.datasets = list(dict.fromkeys(run.dataset for run in runs))
        self.methods = list(dict.fromkeys(run.method for run in runs))
        self.measures = [*MEASURES, *(["alc"] if self.runs[0].alc is not None else [])]
        self._trials: dict[tuple[str, str], list[Run]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: run.trial):
            self._trials[run.dataset, run.method].append(run)

    def labels(self, dataset: str) -> list[int]:
        """The counts of labels at which the curves are compared."""
        return [point["labels"] for point in self._trials[dataset, self.methods[0]][0].curve]

    def curved(self, dataset: str) -> list[str]:
        """What each point of a curve holds, beside its labels."""
        return [name for name in self._trials[dataset, self.methods[0]][0].curve[0] if name != "labels"]

    def curves(self, dataset: str, method: str, measure: str) -> Floats:
        """A row per trial and a column for each of `labels`."""
        # Trials differ in their points if a fold is a row short, or has too few of a class for the bootstrap.
        grid, curves = self.labels(dataset), [run.curve for run in self._trials[dataset, method]]
        return np.array([np.interp(grid, [p["labels"] for p in c], [p[measure] for p in c]) for c in curves])

    def scores(self, dataset: str, method: str, measure: str) -> Floats:
        """For each trial, the measure's mean over the curve, or the ALC."""
        if measure == "alc":
            return np.array([run.alc for run in self._trials[dataset, method]], float)
        return self.curves(dataset, method, measure).mean(axis=1)

    def compare(
        self, dataset: str, method: str, other: str, measure: str, pairs: Pairs = "points"
    ) -> Verdict:
        """A paired t-test over the points of the two mean curves, as in the 2016 study, or over the trials.

        A curve's points are not independent, so the first finds differences much more readily.
        """
        if pairs == "trials" or measure == "alc":
            return verdict(*(self.scores(dataset, name, measure) for name in (method, other)))
        return verdict(*(self.curves(dataset, name, measure).mean(axis=0) for name in (method, other)))

    def baseline(self, method: str) -> str | None:
        """The first method with this model and random picks, or else the very first. None for itself."""
        examples = [self._trials[self.datasets[0], name][0] for name in self.methods]
        model = examples[self.methods.index(method)].model
        random = [run.method for run in examples if run.strategy == "random" and run.model == model]
        found = random[0] if random else self.methods[0]
        return None if found == method else found

    def ranks(self, measure: str) -> Ranks | None:
        """The methods across the data sets, if there are at least two of each."""
        if min(len(self.datasets), len(self.methods)) < 2:
            return None
        return rank(
            np.array([[self.scores(d, m, measure).mean() for m in self.methods] for d in self.datasets])
        )

    def as_json(self) -> dict[str, Any]:
        comparisons = [
            {"dataset": dataset, "method": method, "baseline": baseline, "measure": measure}
            | {pairs: self.compare(dataset, method, baseline, measure, pairs) for pairs in _PAIRS}
            for method in self.methods
            if (baseline := self.baseline(method))
            for dataset in self.datasets
            for measure in self.measures
        ]
        ranks = [
            {"measure": measure, "methods": self.methods, **asdict(found)}
            for measure in self.measures
            if (found := self.ranks(measure))
        ]
        return {"runs": [vars(run) for run in self.runs], "comparisons": comparisons, "ranks": ranks}


_PAIRS: tuple[Pairs, ...] = ("points", "trials")
