"""The routes that Label Studio calls. Each link's secret guards them, and is checked before a body is read."""

from collections.abc import Callable
from typing import Any

from flask import g, request
from marshmallow import EXCLUDE, Schema, fields

from annotate_server.api import access
from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import Many, Text, whole
from annotate_server.label_studio import callbacks

blueprint = Blueprint("label-studio-callbacks", "Label Studio's webhook and ML backend protocol")
_MOST_TASKS = 100_000


class StudioEvent(Schema):
    action = Text(required=True)


class StudioTask(Schema):
    class Meta:
        unknown = EXCLUDE

    id = whole(0, 2**53, required=True)
    data = fields.Dict(required=True)
    created_at = Text()


class StudioTasks(Schema):
    tasks = Many(StudioTask, _MOST_TASKS)


@blueprint.before_request
def _authenticate() -> None:
    """A webhook can only carry a header, and a backend only a password."""
    basic = request.authorization
    secret = request.headers.get(callbacks.SECRET_HEADER) or (basic and basic.get("password")) or ""
    g.link = callbacks.authenticate(services(), (request.view_args or {})["key"], secret)


def _callback(method: str, name: str) -> Callable[[Callable[..., Any]], Any]:
    route = blueprint.route(f"/label-studio/callbacks/<key>/{name}", methods=[method])
    return lambda view: route(access.open_to(access.ANYONE)(blueprint.doc(security=[])(view)))


@_callback("POST", "webhook")
@blueprint.arguments(StudioEvent, unknown=EXCLUDE)
@blueprint.response(200, description="The event is stored")
def webhook(body: dict[str, Any], key: str) -> dict[str, Any]:
    """Something has changed in Label Studio"""
    callbacks.receive(services(), g.link, body["action"])
    return {"status": "ok"}


@_callback("GET", "health")
@blueprint.response(200, description="The backend is up")
def health(key: str) -> dict[str, Any]:
    """The ML backend's health"""
    return {"status": "UP"}


@_callback("POST", "setup")
@blueprint.response(200, description="The name of the model version")
def setup(key: str) -> dict[str, Any]:
    """The ML backend's model version"""
    return {"model_version": callbacks.version(services(), g.link)}


@_callback("POST", "predict")
@blueprint.arguments(StudioTasks, unknown=EXCLUDE)
@blueprint.response(200, description="One prediction for each task")
def predict(body: dict[str, Any], key: str) -> dict[str, Any]:
    """Suggestions for tasks"""
    return {"results": callbacks.suggest(services(), g.link, body["tasks"])}
