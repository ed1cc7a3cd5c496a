"""The health of a project's background work."""

from typing import Any

from marshmallow import Schema, fields

from annotate_server.api.blueprint import Blueprint, services
from annotate_server.labeling.operations import health
from annotate_server.store.sql.projects import Project

blueprint = Blueprint("health", "The queue, the workers and their failures")


class QueueHealth(Schema):
    reachable = fields.Boolean()
    ranked = fields.Integer()
    leased = fields.Integer()


class Workers(Schema):
    alive = fields.Integer()
    busy = fields.Integer()


class Jobs(Schema):
    waiting = fields.Integer()


class OwedWork(Schema):
    kind = fields.String()
    count = fields.Integer()


class Failure(Schema):
    kind = fields.String()
    message = fields.String()
    attempts = fields.Integer()
    gave_up = fields.Boolean()


class Health(Schema):
    queue = fields.Nested(QueueHealth)
    workers = fields.Nested(Workers)
    jobs = fields.Nested(Jobs)
    owed = fields.List(fields.Nested(OwedWork))
    failures = fields.List(fields.Nested(Failure))


@blueprint.get("/projects/<project>/health")
@blueprint.response(200, Health)
def read(project: Project) -> dict[str, Any]:
    """The queue, the workers, the work that is owed and what has failed"""
    return health.of(services(), project)


@blueprint.post("/projects/<project>/retries")
@blueprint.response(204)
def retry(project: Project) -> None:
    """Try failed work again"""
    health.retry(services(), project)
