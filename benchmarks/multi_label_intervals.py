"""How often a multi-label project's 95% intervals hold the truth, on generated tables.

Run from the checkout: python -m benchmarks.multi_label_intervals
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from annotate_server.learning.cycle import Evidence, Learned, Setup
from annotate_server.learning.estimates.intervals import Json
from annotate_server.learning.multi_label.cycle import learn
from annotate_server.predicting.inputs.features import Features, Floats, Mask

SMALLEST_POOL, UNSEEN, COLUMNS, TRAITS = 1_000, 5_000, 20, 6
CASES = [(5, 0.1, 150, 200), (20, 0.01, 400, 200), (20, 0.01, 1_500, 30)]
"""Classes, the share of the rarest, labels, trials."""
RATES = ("precision", "recall", "f1")


def generated(rng: np.random.Generator, classes: int, rarest: float, pool: int) -> tuple[Features, Mask]:
    """Classes follow a few traits that the columns show in part, so they occur and go wrong together."""
    x = rng.normal(size=(pool + UNSEEN, COLUMNS))
    traits = x @ rng.normal(size=(COLUMNS, TRAITS)) / np.sqrt(COLUMNS) + 0.3 * rng.normal(
        size=(len(x), TRAITS)
    )
    scores = traits @ rng.normal(size=(TRAITS, classes)) + 0.5 * rng.normal(size=(len(x), classes))
    cuts = np.quantile(scores, 1 - np.geomspace(0.3, rarest, classes), axis=0).diagonal()
    return Features.from_array(x), scores > cuts


def labeled(pool: Features, y: Mask, labels: int, seed: int) -> Learned:
    """A fifth of the labels are the audit sample. Of the rest, half are picked by the strategy."""
    setup, audited = Setup(y.shape[1], batch_size=labels // 5, seed=seed), labels // 5
    rows = np.arange(3 * audited)

    def evidence() -> Evidence:
        return Evidence(pool.take(rows), y[rows], rows < audited, 1.0 * (rows < audited), pool)

    picker, rest = learn(setup, evidence()).picker, pool.take(slice(len(rows), None))
    rows = np.append(rows, len(rows) + picker.order(rest, picker.score(rest), 2 * audited))
    return learn(setup, evidence())


def compared(
    found: Json, y: Mask, chosen: Mask, chances: Floats, known: Mask
) -> Iterator[tuple[str, Json, float]]:
    yield "accuracy", found["accuracy"], (y == chosen).all(axis=1).mean()
    micro = precision_recall_fscore_support(y, chosen, average="micro", zero_division=0)
    yield from (
        (f"micro {name}", found["micro"][name], true) for name, true in zip(RATES, micro, strict=False)
    )
    by_class = dict(zip(RATES, precision_recall_fscore_support(y, chosen, zero_division=0), strict=False))
    by_class |= {"auc": roc_auc_score(y, chances, average=None), "share": y.mean(axis=0)}
    for name, true in by_class.items():
        if name != "share":
            yield f"macro {name}", found["macro"][name], true[known].mean()
        yield from (
            (f"class {name}", each[name], value) for each, value in zip(found["classes"], true, strict=True)
        )


def main() -> None:
    for classes, rarest, labels, trials in CASES:
        results, pool = defaultdict(list), max(SMALLEST_POOL, 2 * labels)
        for seed in range(trials):
            features, y = generated(np.random.default_rng([classes, seed]), classes, rarest, pool)
            learned = labeled(features.take(slice(pool)), y[:pool], labels, seed)
            assert learned.predictor
            chosen, chances = learned.predictor.predict(features.take(slice(pool, None)))
            known = np.array(learned.report["labels"]) > 0
            for name, given, true in compared(learned.report["estimates"], y[pool:], chosen, chances, known):
                low, value, high = (given[end] if given else np.nan for end in ("low", "value", "high"))
                results[name].append((low - 1e-4 <= true <= high + 1e-4, high - low, value - true))
        print(
            f"\n{classes} classes, {labels} labels, {trials} trials\n{'':16} given covered  width    bias  spread"
        )
        for name, rows in sorted(results.items()):
            given = np.array([row for row in rows if not np.isnan(row[1])])
            covered, width, bias = given.mean(axis=0) if len(given) else [np.nan] * 3
            spread = given[:, 2].std() if len(given) else np.nan
            print(
                f"{name:16} {len(given) / len(rows):5.0%} {covered:7.1%} {width:6.3f} {bias:+7.3f} {spread:7.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
