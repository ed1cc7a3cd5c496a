"""The warning that a stream's recent items differ from its earlier ones."""

from typing import Any

from annotate_server.labeling.services import Services
from annotate_server.learning import drift
from annotate_server.store.sql import arrivals
from annotate_server.store.sql.projects import Project

_NAMED = 5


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
