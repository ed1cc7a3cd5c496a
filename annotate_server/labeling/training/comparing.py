"""The work that compares a stream's recent items with its earlier ones, and the warning that follows."""

from dataclasses import asdict
from typing import Any

import numpy as np

from annotate_server.labeling.services import Services
from annotate_server.labeling.training import model_files
from annotate_server.labeling.training.pool import Pool
from annotate_server.labeling.work.plan import Plan
from annotate_server.learning import drift
from annotate_server.store.sql import arrivals
from annotate_server.store.sql.projects import Project

RECENT = 500
"""Recent items are the newest so many, or the newest tenth if that is more, of those that came during labeling."""
_SAMPLE = 1000
_NAMED = 5


def compare(services: Services, plan: Plan, _part: int) -> None:
    project, pool = plan.project, Pool(services, plan)
    newest = project.counts.items - max(RECENT, project.counts.items // 10)
    with services.database.read() as connection:
        first = arrivals.first_during_labeling(connection, project, newest)
    sides = [pool.ready[pool.ready < first], pool.ready[pool.ready >= first]]
    report: dict[str, Any] = {"earlier": len(sides[0]), "recent": len(sides[1]), "differences": []}
    if min(map(len, sides)) >= drift.FEWEST_ITEMS:
        random = np.random.default_rng(project.settings.seed)
        positions = np.sort(np.concatenate([random.permutation(side)[:_SAMPLE] for side in sides]))
        model = (
            model_files.load(services, project, project.learning.served_version)
            if project.learning.served_version
            else None
        )
        features = pool.take(positions, model.encoder if model else None)
        predicted = model.predict(features)[0] if model else None
        found = drift.differences(features, positions >= first, pool.columns, predicted)
        report["differences"] = [asdict(each) for each in found]
    with services.database.write() as connection:
        arrivals.put_comparison(connection, project.id, report)


def latest(services: Services, project: Project) -> dict[str, Any]:
    with services.database.read() as connection:
        report = arrivals.comparison(connection, project.id) or {"earlier": 0, "recent": 0, "differences": []}
    return {**report, "drifted": bool(report["differences"]), "summary": _summary(report)}


def _summary(report: dict[str, Any]) -> str:
    if min(report["earlier"], report["recent"]) < drift.FEWEST_ITEMS:
        return "Too few items have arrived during labeling to compare them with the earlier ones."
    newest, found = f"The newest {report['recent']:,} items", report["differences"]
    if not found:
        return f"{newest} look like the earlier ones."
    words = {"content": "their content", "predictions": "the shares of the predicted classes"}
    places = [words.get(each["where"], f'the column "{each["column"]}"') for each in found[:_NAMED]]
    more = f" and {len(found) - _NAMED:,} more" * (len(found) > _NAMED)
    return (
        f"{newest} differ from the earlier ones, in {', '.join(places)}{more}. "
        "The model may do worse on them than its estimates say. Labeling more lets it catch up."
    )
