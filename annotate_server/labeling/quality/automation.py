"""What can be left to the model: the items that it is confident enough about for a wanted accuracy."""

from annotate_server.errors import Conflict
from annotate_server.labeling.quality.assessments import Assessment, percent, why_no_estimate
from annotate_server.labeling.services import Services
from annotate_server.learning.estimates import cutoffs
from annotate_server.learning.estimates.intervals import Json
from annotate_server.store.sql.projects import Project


def advise(services: Services, project: Project, accuracy: float) -> Json:
    version = project.learning.served_version
    with services.database.read() as connection:
        assessment = Assessment.of(connection, project, version) if version else None
    steps = assessment.report.get("cutoffs", []) if assessment else []
    chosen = cutoffs.widest(steps, accuracy)
    summary = why_no_estimate(project, assessment) or (
        _promise(chosen) if chosen else _shortfall(steps, accuracy)
    )
    covered = assessment.report["covered"] if assessment else 0
    if steps and (late := project.counts.items - covered):
        summary += f" This does not yet cover the newest {late:,} of the items."
    found = {name: chosen and chosen[name] for name in ("cutoff", "share", "bound")}
    return {
        "model_version": version,
        "accuracy": accuracy,
        "summary": summary,
        "steps": steps,
        "covered": covered,
        **found,
    }


def proven(services: Services, project: Project, accuracy: float) -> tuple[float, int]:
    """The lowest confidence at which the served model keeps this accuracy, and how many items that covers."""
    advice = advise(services, project, accuracy)
    if advice["cutoff"] is None:
        raise Conflict(advice["summary"])
    return advice["cutoff"], advice["covered"]


def _promise(step: Json) -> str:
    items = f"the {percent(step['share'])} of items where its confidence is at least {step['cutoff']:.3f}"
    return (
        f"You can leave to the model {items if step['cutoff'] else 'all items'}. "
        f"With 95% certainty it is right on at least {_rounded_down(step['bound'])} of them."
    )


def _shortfall(steps: list[Json], accuracy: float) -> str:
    best = max(reversed(steps), key=lambda step: step["bound"])
    part = (
        f"the {percent(best['share'])} of items that the model is surest of"
        if best["cutoff"]
        else "all items"
    )
    return (
        f"The audit sample can't vouch for {100 * accuracy:g}% accuracy at any cut-off. "
        f"The most that it can vouch for is {_rounded_down(best['bound'])}, on {part}. "
        "More random labels tighten this bound."
    )


def _rounded_down(bound: float) -> str:
    return f"{round(bound * 10_000) // 10 / 10:g}%"
