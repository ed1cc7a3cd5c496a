"""What a project needs when items keep arriving: withdrawals, a feed of events, and a check for drift."""

from typing import Any

from marshmallow import Schema, fields, validate

from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import ClassLabel, ItemId, Time
from annotate_server.labeling.items import withdrawing
from annotate_server.labeling.outputs import events
from annotate_server.labeling.training import comparing
from annotate_server.store.sql.projects import Project

blueprint = Blueprint("streams", "Withdrawing items, following events, and watching for drift")


class Withdrawal(Schema):
    items = fields.List(ItemId(), required=True, validate=validate.Length(max=10_000))
    withdrawn = fields.Boolean(load_default=True, metadata={"description": "False puts the items back."})


class Changed(Schema):
    changed = fields.Integer()


class EventQuery(Schema):
    after = fields.String(
        load_default=events.START,
        validate=validate.Regexp(r"[0-9]{1,18}-[0-9]{1,9}\Z", error="Not a cursor of this feed."),
    )
    limit = fields.Integer(load_default=500, validate=validate.Range(1, 5000))


class Event(Schema):
    cursor = fields.String()
    at = Time()
    type = fields.String(metadata={"description": "`model`, or the action of a label."})
    item = fields.String()
    user = fields.String()
    source = fields.String()
    label = ClassLabel(allow_none=True)
    answer = ClassLabel(allow_none=True, description="The item's label now, from all its votes.")
    comment = fields.String(allow_none=True)
    model_version = fields.Integer()
    labels_used = fields.Integer()


class Events(Schema):
    events = fields.List(fields.Nested(Event))
    cursor = fields.String(metadata={"description": "Send it as `after` next time."})
    more = fields.Boolean()


class Difference(Schema):
    where = fields.String(validate=validate.OneOf(["column", "content", "predictions"]))
    column = fields.String(allow_none=True)
    distance = fields.Float()


class Drift(Schema):
    drifted = fields.Boolean()
    summary = fields.String()
    earlier = fields.Integer()
    recent = fields.Integer()
    differences = fields.List(fields.Nested(Difference))


@blueprint.post("/projects/<project>/withdrawals")
@blueprint.arguments(Withdrawal)
@blueprint.response(200, Changed)
def withdraw(body: dict[str, Any], project: Project) -> dict[str, int]:
    """Take items out of the pool, or put them back

    All or nothing, and safe to repeat. Their labels are kept, but not learned from or exported.
    """
    return {"changed": withdrawing.set_withdrawn(services(), project, body["items"], body["withdrawn"])}


@blueprint.get("/projects/<project>/events")
@blueprint.arguments(EventQuery, location="query")
@blueprint.response(200, Events)
def follow(query: dict[str, Any], project: Project) -> dict[str, Any]:
    """Every label, skip, flag, undo and model version after a cursor, each exactly once"""
    return events.after(services(), project, query["after"], query["limit"])


@blueprint.get("/projects/<project>/drift")
@blueprint.response(200, Drift)
def read_drift(project: Project) -> dict[str, Any]:
    """Whether recent items differ from earlier ones"""
    return comparing.latest(services(), project)
