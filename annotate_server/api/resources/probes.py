"""The routes that tell an orchestrator or a load balancer how the server is. They need no token."""

from typing import Any

from flask import Blueprint

from annotate_server.api.blueprint import services
from annotate_server.labeling.operations import monitoring

blueprint = Blueprint("probes", __name__)


@blueprint.get("/healthz")
def alive() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/readyz")
def ready() -> tuple[dict[str, Any], int]:
    """Workers are no condition, since labeling goes on without them. Causes stay in the log, as they name hosts."""
    parts = monitoring.parts(services())
    is_ready = all(parts.values())
    return {"status": "ok" if is_ready else "unavailable", **parts}, 200 if is_ready else 503
