"""A project's link to Label Studio."""

from typing import Any

from flask import request
from marshmallow import Schema, fields, validate

from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import Text, Time, whole
from annotate_server.label_studio import connecting, disconnecting, report, sync
from annotate_server.store.sql.projects import Project

blueprint = Blueprint("label-studio", "Labeling in Label Studio")


class NewLink(Schema):
    url = Text(2000, required=True, metadata={"description": "Label Studio's address, or a project's page."})
    token = Text(4000, required=True, load_only=True)
    project = Text(metadata={"description": "The project here. It is made if there is none."})
    studio_project = whole(1, 2**53, metadata={"description": "Without one, a project is made there."})
    mode = fields.String(validate=validate.OneOf(["steer", "suggest"]))
    control = Text(metadata={"description": "The name of the Choices tag, if the config has several."})
    webhook = fields.Boolean()
    callback_url = Text(2000, metadata={"description": "This server's address, as Label Studio sees it."})


class LinkBacklog(Schema):
    events = fields.Integer()
    reading = fields.Boolean()
    items = fields.Integer()
    order = fields.Boolean()


class LinkNote(Schema):
    cause = fields.String()
    message = fields.String()


class Link(Schema):
    project = fields.String()
    connected = fields.Boolean()
    summary = fields.String()
    url = fields.String()
    studio_project = fields.Integer()
    title = fields.String()
    mode = fields.String()
    control = fields.String()
    callback_url = fields.String(allow_none=True)
    tasks = fields.Integer()
    last_event = fields.String(allow_none=True)
    last_event_at = Time(allow_none=True)
    last_sync_at = Time(allow_none=True)
    last_order_at = Time(allow_none=True)
    model_version = fields.Integer(allow_none=True)
    behind = fields.Nested(LinkBacklog)
    error = fields.String(allow_none=True)
    notes = fields.List(fields.Nested(LinkNote))


class Disconnection(Schema):
    force = fields.Boolean(metadata={"description": "Disconnect even if Label Studio can't be put back."})


@blueprint.post("/label-studio/links")
@blueprint.arguments(NewLink)
@blueprint.response(201, Link)
def connect(body: dict[str, Any]) -> dict[str, Any]:
    """Connect a project to Label Studio"""
    asked = connecting.Request(**{"callback_url": request.url_root, **body, "token": body["token"].strip()})
    return report.of(services(), connecting.connect(services(), asked))


@blueprint.get("/projects/<project>/label-studio")
@blueprint.response(200, Link)
def read(project: Project) -> dict[str, Any]:
    """The link's state"""
    return report.of(services(), project)


@blueprint.post("/projects/<project>/label-studio/sync")
@blueprint.response(202, Link)
def synchronize(project: Project) -> dict[str, Any]:
    """Read every task again now"""
    sync.request(services(), project)
    return report.of(services(), project)


@blueprint.delete("/projects/<project>/label-studio")
@blueprint.arguments(Disconnection, location="query")
@blueprint.response(200, Link)
def disconnect(query: dict[str, Any], project: Project) -> dict[str, Any]:
    """Disconnect, and put Label Studio's settings back"""
    summary = disconnecting.disconnect(services(), project, **query)
    return {**report.of(services(), project), "summary": summary}
