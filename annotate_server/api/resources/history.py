"""Who labeled what, and when."""

from typing import Any

from marshmallow import Schema, fields, validate

from annotate_server.api import access
from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import ClassLabel, Data, Text, Time
from annotate_server.labeling.outputs import history
from annotate_server.store.sql.projects import Project

blueprint = Blueprint("history", "Who labeled what, and when")


class RecentQuery(Schema):
    limit = fields.Integer(load_default=20, validate=validate.Range(1, 1000))
    skipped = fields.Boolean(
        load_default=False, metadata={"description": "Only the skips of items that still want a label."}
    )


class Step(Schema):
    order = fields.Integer(
        metadata={"description": "Rises with time, over all items. Undo the highest first."}
    )
    label = ClassLabel(allow_none=True, description="Null for a skip.")


class RecentLabel(Schema):
    item = fields.String()
    data = Data()
    action = fields.String()
    label = ClassLabel(allow_none=True)
    at = Time()
    steps = fields.List(
        fields.Nested(Step),
        metadata={"description": "The first answer, then each correction that is not undone."},
    )


class RecentLabels(Schema):
    labels = fields.List(fields.Nested(RecentLabel))
    total = fields.Integer(metadata={"description": "Only with `skipped`: how many there are in all."})


class HistoryQuery(Schema):
    item = Text(required=True)


class HistoryEntry(Schema):
    at = Time()
    user = fields.String()
    action = fields.String()
    label = ClassLabel(allow_none=True)
    pick = fields.String()
    source = fields.String()
    model_version = fields.Integer(allow_none=True)
    seconds = fields.Float(allow_none=True)
    comment = fields.String(allow_none=True)


class ItemHistory(Schema):
    item = fields.String()
    data = Data()
    label = ClassLabel(allow_none=True)
    history = fields.List(fields.Nested(HistoryEntry))


class Bucket(Schema):
    at = Time()
    labels = fields.Integer()


class AnnotatorActivity(Schema):
    name = fields.String()
    labels = fields.Integer()
    skips = fields.Integer()
    mean_seconds = fields.Float(allow_none=True)
    last_at = Time()


class Activity(Schema):
    bucket_seconds = fields.Integer()
    timeline = fields.List(fields.Nested(Bucket))
    annotators = fields.List(fields.Nested(AnnotatorActivity))


@blueprint.get("/projects/<project>/labels")
@access.open_to("annotator")
@blueprint.arguments(RecentQuery, location="query")
@blueprint.response(200, RecentLabels)
def recent(query: dict[str, Any], project: Project) -> dict[str, Any]:
    """The caller's own labels and skips, newest first"""
    return history.recent(services(), project, access.caller(), query["limit"], query["skipped"])


@blueprint.get("/projects/<project>/history")
@blueprint.arguments(HistoryQuery, location="query")
@blueprint.response(200, ItemHistory)
def of_item(query: dict[str, Any], project: Project) -> dict[str, Any]:
    """All that people did to an item, oldest first"""
    return history.of_item(services(), project, query["item"])


@blueprint.get("/projects/<project>/activity")
@blueprint.response(200, Activity)
def activity(project: Project) -> dict[str, Any]:
    """Labels over time and by annotator"""
    return history.activity(services(), project)
