"""Exporting a project."""

from typing import Any

from flask import Response
from marshmallow import Schema, fields, validate

from annotate_server.api.blueprint import Blueprint, services
from annotate_server.files.writing import MEDIA_TYPES
from annotate_server.labeling import exports
from annotate_server.store.projects import Project

blueprint = Blueprint("exports", "Labels and predictions")


class ExportOptions(Schema):
    format = fields.String(load_default="jsonl", validate=validate.OneOf(MEDIA_TYPES))


@blueprint.get("/projects/<project>/export")
@blueprint.arguments(ExportOptions, location="query")
@blueprint.response(200, description="One line per item")
def export(options: dict[str, Any], project: Project) -> Response:
    """Every item with its label and prediction"""
    return Response(
        exports.export(services(), project, options["format"]), content_type=MEDIA_TYPES[options["format"]]
    )
