"""The choices that a project has."""

from typing import Any

from marshmallow import Schema, fields

from annotate_server.api.blueprint import Blueprint
from annotate_server.labeling.projects import methods

blueprint = Blueprint("methods", "Models, strategies and measures")


class Method(Schema):
    name = fields.String()
    description = fields.String()


class Methods(Schema):
    models = fields.List(fields.Nested(Method))
    strategies = fields.List(fields.Nested(Method))
    measures = fields.List(fields.String())


@blueprint.get("/methods")
@blueprint.response(200, Methods)
def every() -> dict[str, Any]:
    """The models, strategies and measures, plug-ins included"""
    return methods.listing()
