"""Do the 95% intervals hold the truth? Replays labeled files through `cycle.learn` with active picks.

    python benchmarks/intervals.py run FOLDER SET... --model auto --runs 10 --out runs.jsonl
    python benchmarks/intervals.py summarize runs.jsonl --by set

Each run has its own split, audit sample and picks. The truth is the served model's score on the test part.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import click
import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from annotate_server.files.reading import ReadOptions, open_table
from annotate_server.learning import audit, cycle, registry
from annotate_server.learning.estimates import cutoffs, progress
from annotate_server.learning.estimates.held_out import FittedModel
from annotate_server.learning.estimates.measures import MEASURES, headline
from annotate_server.learning.estimates.report import positive_class
from annotate_server.learning.protocols import TrainingSet
from annotate_server.predicting.encoders.encoder import DEFAULT_ENCODER, load_encoder
from annotate_server.predicting.inputs.columns import infer_columns
from annotate_server.predicting.inputs.features import Features, Floats, Integers
from annotate_server.predicting.inputs.featurizing import featurize, texts

ROWS, POOL_SAMPLE = 6_000, 1_000
ROUNDS, MARKS = (40, 100, 200, 350, 500), (100, 200, 350, 500)
LONG_ROWS, LONG_ROUNDS, LONG_MARKS = 12_000, (100, 400, 1_000, 2_000), (1_000, 2_000)
SHIFT_AFTER = 200
Json = dict[str, Any]


def load(path: Path, model: str, most: int) -> tuple[Features, Integers]:
    with open_table(path, ReadOptions(label_column="label")) as table:
        records = list(islice(table.records(), most))
    rows = [record.data for record in records]
    columns = infer_columns(rows)
    features = featurize(rows, columns)
    if registry.uses_vectors(model) and any(column.kind == "text" for column in columns):
        features = features.with_vectors(load_encoder(DEFAULT_ENCODER).encode(texts(rows, columns)))
    return features, np.unique([record.label for record in records], return_inverse=True)[1]


def run(features: Features, labels: Integers, setup: cycle.Setup, shift: bool, long: bool) -> Iterator[Json]:
    """With `shift`, part of the pool arrives late and has other class shares."""
    rng = np.random.default_rng(setup.seed)
    rounds, marks = (LONG_ROUNDS, LONG_MARKS) if long else (ROUNDS, MARKS)
    inside, outside = np.array_split(rng.permutation(len(labels)), 2)
    late = shift & (rng.random(len(inside)) < np.where(labels[inside] < setup.n_classes // 2, 0.8, 0.2))
    inside = inside[np.argsort(late, kind="stable")]
    pool, y, test = features.take(inside), labels[inside], features.take(outside)
    keys = audit.draw_orders(map(str, inside), setup.seed)
    drawn_from, done = np.zeros(len(y), int), np.zeros(len(y), bool)
    samples = {size: pool.take(np.sort(rng.permutation(size)[:POOL_SAMPLE])) for size in {sum(~late), len(y)}}
    learned = cycle.learn(setup, evidence_of(setup, pool, y, keys, drawn_from, done, samples[sum(~late)]))
    for labeled in rounds:
        size = len(y) if labeled > SHIFT_AFTER else sum(~late)
        free = ~done & (np.arange(len(y)) < size)
        wanted = round(labeled * setup.random_share) - np.count_nonzero(drawn_from)
        picks = np.argsort(np.where(free, keys, 2))[:wanted]
        drawn_from[picks], done[picks] = size, True
        scores = np.where(free & ~done & (keys >= setup.reserve), learned.picker.score(pool), -np.inf)
        best = np.argsort(-scores)[: 5 * (labeled - done.sum())]
        best = best[scores[best] > -np.inf]
        done[best[learned.picker.order(pool.take(best), scores[best], labeled - done.sum())]] = True
        evidence = evidence_of(setup, pool, y, keys, drawn_from, done, samples[size])
        learned = cycle.learn(setup, evidence, assess=labeled in marks)
        if learned.predictor and learned.report.get("estimates"):
            # The estimate claims to be about the covered items, so the test part gets their class shares.
            covered = audit.Draw(keys[drawn_from > 0], drawn_from[drawn_from > 0]).covered
            shares = (
                np.bincount(y[:covered]) / np.bincount(labels[outside]) if shift else np.ones(setup.n_classes)
            )
            row = _scored(learned.predictor, learned.report, test, labels[outside], shares[labels[outside]])
            if not shift:
                rare = int(np.bincount(labels).argmin())
                row["unfound"] = progress.unfound(learned.report, rare, size) | {
                    "true": int(sum(y[~done] == rare))
                }
            if labeled == ROUNDS[-1]:
                row["cross_validation"] = _cross_validated(setup, evidence, learned.predictor)
            yield {"labels": labeled, **row}


def evidence_of(
    setup: cycle.Setup,
    pool: Features,
    y: Integers,
    keys: Floats,
    drawn_from: Integers,
    done: Any,
    sample: Features,
) -> cycle.Evidence:
    rows = np.flatnonzero(done)
    weights = audit.Draw(keys[drawn_from > 0], drawn_from[drawn_from > 0]).weights(keys[rows], rows)
    return cycle.Evidence(pool.take(rows), y[rows], keys[rows] < setup.reserve, weights, sample)


def _scored(predictor: cycle.Predictor, report: Json, test: Features, y: Integers, weights: Floats) -> Json:
    predicted, probabilities = predictor.predict(test)
    positive, correct = positive_class(report, None), predicted == y
    classes = np.unique(y) if positive is None else [positive]
    scores = precision_recall_fscore_support(
        y, predicted, labels=classes, sample_weight=weights, zero_division=0
    )
    auc = [roc_auc_score(y == each, probabilities[:, each], sample_weight=weights) for each in classes]
    truths = [np.average(correct, weights=weights), *np.mean([auc, *scores[:3]], axis=1)]
    estimates = headline(report["estimates"], positive)
    row: Json = {
        name: (estimates[name] or {}) | {"true": true} for name, true in zip(MEASURES, truths, strict=True)
    }
    commonest = np.bincount(y, weights).max() / weights.sum()
    row["baseline"] = report["baseline"]["accuracy"] | {"true": commonest}
    confidence = probabilities[np.arange(len(y)), predicted]
    above = [(step, confidence >= step["cutoff"]) for step in report["cutoffs"]]
    row["cutoffs_hold"] = all(
        np.average(correct[rows], weights=weights[rows]) >= step["bound"]
        for step, rows in above
        if rows.any()
    )
    row["left_at_90"] = (cutoffs.widest(report["cutoffs"], 0.9) or {"share": 0})["share"]
    return row


def _cross_validated(setup: cycle.Setup, evidence: cycle.Evidence, predictor: cycle.Predictor) -> float:
    """The accuracy of held-out predictions on all labels, however they were picked."""
    data = TrainingSet(evidence.features, evidence.y, setup.n_classes, evidence.pool, setup.seed)
    fit = FittedModel(data, predictor.model, partial(registry.new_model, setup.model))
    return float(np.mean(fit.held_out(np.arange(len(data.y)))[0] == data.y))


def summary(rows: list[Json]) -> Iterator[str]:
    yield f"{len({(row['set'], row['seed']) for row in rows})} runs, {len(rows)} model versions"
    for name in (*MEASURES, "baseline"):
        given = [row[name] for row in rows if "value" in row[name]]
        line = f"  {name:10} null {1 - len(given) / len(rows):6.1%}"
        if given:
            value, low, high, true = np.array(
                [[e[k] for k in ("value", "low", "high", "true")] for e in given]
            ).T
            held = np.mean((low - 5e-5 <= true) & (true <= high + 5e-5))  # estimates are rounded
            line += f"  covers {held:6.1%}  width {100 * np.mean(high - low):4.1f}"
            line += f"  bias {100 * np.mean(value - true):+.2f}"
        yield line
    errors = [row["cross_validation"] - row["accuracy"]["true"] for row in rows if "cross_validation" in row]
    if errors:
        yield f"  cross-validation on all labels: accuracy bias {100 * np.mean(errors):+.1f}"
    held, left = (np.mean([row[name] for row in rows]) for name in ("cutoffs_hold", "left_at_90"))
    yield f"  all cut-off bounds hold {held:.1%}; share left to the model at 90% accuracy {left:.0%}"
    if unfound := [row["unfound"] for row in rows if "unfound" in row]:
        held = np.mean([each["low"] <= each["true"] <= each["high"] for each in unfound])
        error = np.median([abs(each["value"] - each["true"]) / max(1, each["true"]) for each in unfound])
        yield f"  unfound items of the rarest class: covers {held:.1%}, median error {error:.0%}"


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("run")
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("sets", nargs=-1)
@click.option("--model", default="auto")
@click.option("--strategy", default="auto")
@click.option("--measure", help="Tune the threshold for this measure.")
@click.option("--shift", is_flag=True, help="Let class shares shift after 200 labels.")
@click.option("--long", is_flag=True, help="Measure at 1,000 and 2,000 labels, on 12,000 rows.")
@click.option("--runs", default=10, help="For each set.")
@click.option("--start", default=0, help="The number of the first run, to add to earlier ones.")
@click.option("--out", type=click.File("a"), required=True)
def run_all(
    folder: Path,
    sets: list[str],
    shift: bool,
    long: bool,
    runs: int,
    start: int,
    out: IO[str],
    **choices: Any,
) -> None:
    for name in sets:
        features, y = load(folder / f"{name}.csv.gz", choices["model"], LONG_ROWS if long else ROWS)
        setup = cycle.Setup(int(y.max()) + 1, batch_size=100, **choices)
        for number in range(start, start + runs):
            seed = zlib.crc32(repr((name, sorted(choices.items()), shift, number)).encode())
            for row in run(features, y, replace(setup, seed=seed), shift, long):
                print(
                    json.dumps({"set": name, "seed": seed, "shift": shift, **choices, **row}),
                    file=out,
                    flush=True,
                )


@main.command()
@click.argument("files", nargs=-1, type=click.File())
@click.option("--by", type=click.Choice(["set", "model", "labels", "measure", "shift"]))
def summarize(files: list[IO[str]], by: str | None) -> None:
    groups = defaultdict(list)
    for row in (json.loads(line) for file in files for line in file):
        groups[row[by] if by else "all"].append(row)
    for name, rows in groups.items():
        print(f"{name}:", "\n".join(summary(rows)))


if __name__ == "__main__":
    main()
