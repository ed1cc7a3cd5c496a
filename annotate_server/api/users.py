"""Users."""

from typing import Any

from marshmallow import Schema, fields, validate

from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import Text
from annotate_server.labeling import people

blueprint = Blueprint("users", "Admins and annotators")


class NewUser(Schema):
    name = Text(required=True)
    role = fields.String(required=True, validate=validate.OneOf(people.ROLES))
    token = fields.String(dump_only=True, metadata={"description": "Shown only this once."})


@blueprint.post("/users")
@blueprint.arguments(NewUser)
@blueprint.response(201, NewUser)
def create(body: dict[str, Any]) -> dict[str, Any]:
    """Add a user"""
    user, token = people.create(services(), body["name"], body["role"])
    return {"name": user.name, "role": user.role, "token": token}
