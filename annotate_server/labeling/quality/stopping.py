"""Whether labeling can stop: what the last labels changed, the admin's target, and what is still unfound."""

from collections.abc import Iterator

from annotate_server.labeling.quality import targets
from annotate_server.labeling.quality.assessments import Assessment, why_no_estimate
from annotate_server.labeling.services import Services
from annotate_server.learning.estimates import progress
from annotate_server.learning.estimates.intervals import Json
from annotate_server.store.sql import version_history
from annotate_server.store.sql.projects import Project
from annotate_server.wording import counted, in_words, percent

RECENT = 100
"""Recent labels are the last hundred, or the last tenth if that is more."""
RARE = 0.2


def advise(services: Services, project: Project) -> Json:
    """About the latest model version, whichever is pinned: it is the one that more labels would improve."""
    if project.learning.latest_version is None:
        nothing = dict.fromkeys(("gain", "stability", "unfound"))
        target, summary = targets.untested(project), why_no_estimate(project, None)
        return {"advice": "unknown", "summary": summary, "target": target, "warnings": [], **nothing}
    with services.database.read() as connection:
        now = Assessment.of(connection, project, project.learning.latest_version)
        used = now.record.labels_used
        marks = (used - max(RECENT, used // 10), used * 3 // 4, used // 2)
        records = [version_history.last_with_labels(connection, project.id, mark) for mark in marks]
        target = targets.tested(connection, project, now)
    earlier = [now.alike(record) for record in records if record]
    stability = _stability(earlier[0], now) if records[0] else None
    gain = _gain(earlier[0], now, stability) if records[0] else None
    found = {
        "gain": gain,
        "stability": stability,
        "target": target,
        "unfound": _unfound(now, now.record.item_count - project.counts.withdrawn),
        "warnings": list(_falls(earlier, now))[:1],
    }
    advice, summary = _advice(project, found)
    return {"advice": advice, "summary": summary, **found}


def _advice(project: Project, found: Json) -> tuple[str, str]:
    gain, stability, target = found["gain"], found["stability"], found["target"]
    settled = bool(stability and stability["stable"] and not (gain and gain["low"] > 0))
    if project.counts.labeled >= project.counts.pool:
        return "stop", "Every item has a label."
    if found["warnings"]:
        return "continue", f"Not yet: look into the labels first. {found['warnings'][0]['message']}"
    if target and target["reached"]:
        return "stop", f"You can stop. {target['summary']}"
    if target:
        hint = " The model has settled, so random labels will tell you more than active picks." * settled
        return "continue", f"Not yet. {target['summary']}{hint}"
    if stability is None:
        return "unknown", f"It is too early to say. That takes two models that are {RECENT} labels apart."
    if settled:
        left = f" {found['unfound']['summary']}" if found["unfound"] else ""
        return "stop", f"You can stop if the model is good enough for you. {stability['summary']}{left}"
    return "continue", f"Keep going: the model is still changing. {stability['summary']}"


def _stability(before: Assessment, now: Assessment) -> Json | None:
    then, today = (
        [now.task.classes.current(each).id for each in one.record.class_ids] for one in (before, now)
    )
    found = now.task.stability(before.report, now.report, (then, today))
    if found is None:
        return None
    labels = counted(now.record.labels_used - before.record.labels_used, "label")
    summary = f"The last {labels} changed {percent(1 - found['agreement'])} of its predictions."
    if found["lopsided"] and found["agreement"] >= progress.STABLE_KAPPA and not found["stable"]:
        summary += " Nearly all of them are of one class, and the rest have not settled."
    return found | {"summary": summary}


def _gain(before: Assessment, now: Assessment, stability: Json | None) -> Json | None:
    change = progress.Change.between(before.report, now.report)
    if change is None:
        return None
    scale = 100 / (now.record.labels_used - before.record.labels_used)
    gain = {name: round(scale * end, 4) for name, end in change.gain(stability).items()}
    value, low, high = (f"{100 * gain[name]:+.1f}" for name in ("value", "low", "high"))
    return gain | {
        "summary": f"Lately accuracy has changed by {value} points per 100 labels ({low} to {high})."
    }


def _unfound(now: Assessment, items: int) -> Json | None:
    """For the positive class, or else for the rarest class if it is rare."""
    index = now.report["rarest"] if now.named is None else now.named
    found = progress.unfound(now.report, index, max(items, now.record.labels_used))
    if now.named is None and found["found"] + found["value"] > min(RARE, 0.5 / len(now.names)) * items:
        return None
    spread = "the model's guess alone" if found["low"] is None else f"{found['low']:,} to {found['high']:,}"
    counts = f"{found['found']:,} are found, and about {found['value']:,} are still unfound ({spread})"
    return found | {"class_name": now.name(index), "summary": f'Of "{now.name(index)}", {counts}.'}


def _falls(earlier: list[Assessment], now: Assessment) -> Iterator[Json]:
    causes = "Recent labels may be wrong or follow other rules, or the items may have changed."
    for before in earlier:
        if before.record.class_ids != now.record.class_ids or before.record.version == now.record.version:
            continue
        since = f"since model version {before.record.version} ({counted(before.record.labels_used, 'label')})"
        change = progress.Change.between(before.report, now.report)
        if change and change.fell:
            counts = (
                f"{change.broken} audit items went from right to wrong, and {change.mended} the other way"
            )
            yield {"cause": "quality_fell", "message": f"Quality has fallen {since}: {counts}. {causes}"}
        for measure, then in before.estimates.items():
            if then and (today := now.estimates[measure]) and today["high"] < then["low"]:
                name = now.measure_name(measure, now.positive)
                fall = f"{name} went from {in_words(then)} to {in_words(today)}"
                yield {"cause": "quality_fell", "message": f"Quality has fallen {since}: {fall}. {causes}"}
