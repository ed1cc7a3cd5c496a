"""The review queue, and reviewers' decisions."""

from typing import Any, get_args

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from annotate_server.api import access
from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import (
    LARGEST_ID,
    ClassLabel,
    Data,
    ForProject,
    ItemId,
    Many,
    Text,
    Time,
    whole,
)
from annotate_server.labeling.projects import catalog
from annotate_server.labeling.review import deciding, review_queue, wrong_labels
from annotate_server.store.sql.labels import ReviewAction
from annotate_server.store.sql.projects import Project

blueprint = Blueprint("reviews", "Disagreements, flags and labels that may be wrong")


class QueueQuery(Schema):
    reason = fields.String(load_default=None, validate=validate.OneOf([*review_queue.REASONS, "gold"]))
    limit = fields.Integer(load_default=20, validate=validate.Range(1, 200))
    after = fields.Integer(load_default=0, validate=validate.Range(0, LARGEST_ID // 2))


class CaseQuery(Schema):
    item = Text(required=True)


class Remark(Schema):
    user = fields.String()
    comment = fields.String(allow_none=True)


class CastVote(Remark):
    label = ClassLabel(allow_none=True, description="Null for a skip.")
    set_aside = fields.Boolean()


class Alternative(Schema):
    label = fields.String()
    confidence = fields.Float()


class Case(Schema):
    id = fields.String()
    data = Data()
    label = ClassLabel(allow_none=True)
    decided = fields.Boolean()
    decided_by = fields.String(allow_none=True)
    revision = fields.Integer(metadata={"description": "Send it as a decision's `based_on`."})
    gold = fields.Boolean()
    reasons = fields.List(fields.String(validate=validate.OneOf(review_queue.REASONS)))
    votes = fields.List(fields.Nested(CastVote))
    flags = fields.List(fields.Nested(Remark))
    suggestion = fields.Nested(
        Alternative, allow_none=True, metadata={"description": "Only where the model disputes the label."}
    )


class Check(Schema):
    state = fields.String(validate=validate.OneOf(["never", "running", "done", "failed"]))
    ended_at = Time(allow_none=True)
    error = fields.String(allow_none=True)


class PastDecision(Schema):
    item = fields.String()
    key = fields.String()


class ReviewQueue(Schema):
    items = fields.List(fields.Nested(Case))
    next = fields.Integer(allow_none=True, metadata={"description": "Send it as `after`. Null at the end."})
    undoable = fields.List(
        fields.Nested(PastDecision), metadata={"description": "The caller's, newest first."}
    )
    counts = fields.Dict(fields.String(), fields.Integer())
    check = fields.Nested(Check)


class NewDecision(Schema):
    item = ItemId(required=True)
    action = fields.String(load_default="decide", validate=validate.OneOf(get_args(ReviewAction)))
    label = ClassLabel(description="Only for the action `decide`.")
    gold = fields.Boolean(metadata={"description": "Serve the item to every annotator, to measure them."})
    comment = Text(5000, 0, allow_none=True)
    key = Text(
        metadata={"description": "Makes a repeat harmless. For `revert`, the key of what is taken back."}
    )
    based_on = whole(
        0, 2**63 - 1, metadata={"description": "The case's `revision`. 409 if it is another by now."}
    )

    @validates_schema
    def _has_class_if_needed(self, given: dict[str, Any], **_: Any) -> None:
        if given["action"] == "decide" and "label" not in given:
            raise ValidationError("Missing data for required field.", "label")
        if given["action"] == "revert" and "key" not in given:
            raise ValidationError("Missing data for required field.", "key")
        if given["action"] != "decide" and given.keys() & {"label", "gold"}:
            raise ValidationError(f"The action {given['action']} takes neither `label` nor `gold`.", "action")


class NewDecisions(ForProject):
    decisions = Many(NewDecision, 1000)


class Decided(Schema):
    stored = fields.Integer(metadata={"description": "How many were no repeat."})


@blueprint.get("/projects/<project>/reviews")
@access.open_to("reviewer")
@blueprint.arguments(QueueQuery, location="query")
@blueprint.response(200, ReviewQueue)
def head(query: dict[str, Any], project: Project) -> dict[str, Any]:
    """The first items that wait for a decision"""
    page = range(query["after"], query["after"] + query["limit"])
    return review_queue.head(services(), project, access.caller(), query["reason"], page)


@blueprint.get("/projects/<project>/reviews/case")
@access.open_to("reviewer")
@blueprint.arguments(CaseQuery, location="query")
@blueprint.response(200, Case)
def one(query: dict[str, Any], project: Project) -> dict[str, Any]:
    """Any item, with its votes and flags"""
    return review_queue.one(services(), project, query["item"])


@blueprint.post("/projects/<project>/reviews")
@access.open_to("reviewer")
@blueprint.arguments(NewDecisions)
@blueprint.response(200, Decided)
def submit(body: dict[str, Any], project: Project) -> dict[str, Any]:
    """Store decisions

    All or nothing, and safe to repeat.
    """
    catalog.require_identity(project, body.get("project_id"))
    decisions = [deciding.Decision(**each) for each in body["decisions"]]
    return {"stored": deciding.submit(services(), project, access.caller(), decisions)}


@blueprint.post("/projects/<project>/reviews/checks")
@access.open_to("reviewer")
@blueprint.response(202)
def check(project: Project) -> dict[str, Any]:
    """Look for wrong labels

    The suspects join the queue once `check.state` is `done`, and replace those of the last check. They are as
    many as are estimated to be wrong. The other labels that the model disputes are listed by `reason=unlikely`.
    """
    wrong_labels.order(services(), project)
    return {}
