"""Labels."""

from typing import Any, get_args

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from annotate_server.api import access
from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import ClassLabel, ItemId, Many, Text
from annotate_server.labeling.annotating import submitting
from annotate_server.store.sql.labels import Action
from annotate_server.store.sql.projects import Project

blueprint = Blueprint("labels", "Labels, skips, flags and undos")


class NewLabel(Schema):
    item = ItemId(required=True)
    action = fields.String(load_default="label", validate=validate.OneOf(get_args(Action)))
    label = ClassLabel(description="Only for the action `label`.")
    key = Text(200, allow_none=True, metadata={"description": "Makes a late repeat harmless."})
    seconds = fields.Float(allow_none=True, validate=validate.Range(0, 10**9))
    comment = Text(5000, 0, allow_none=True)
    searched = fields.Boolean(metadata={"description": "The item was found by a search."})

    @validates_schema
    def _has_class_if_needed(self, given: dict[str, Any], **_: Any) -> None:
        if given["action"] == "label" and "label" not in given:
            raise ValidationError("Missing data for required field.", "label")
        if given["action"] != "label" and "label" in given:
            raise ValidationError(f"The action {given['action']} takes no class.", "label")


class NewLabels(Schema):
    labels = Many(NewLabel, 10_000)


class Stored(Schema):
    stored = fields.Integer(metadata={"description": "How many were no repeat."})


@blueprint.post("/projects/<project>/labels")
@access.open_to("annotator")
@blueprint.arguments(NewLabels)
@blueprint.response(200, Stored)
def submit(body: dict[str, Any], project: Project) -> submitting.Outcome:
    """Store labels

    Answers once they are durable. All or nothing, safe to repeat, and no lease is needed.
    """
    return submitting.submit(
        services(), project, access.caller(), [submitting.Submission(**each) for each in body["labels"]]
    )
