"""The routes of the pages, and the headers that guard every answer."""

from flask import Blueprint, Response, render_template

blueprint = Blueprint(
    "pages", __name__, static_folder="static", static_url_path="/static", template_folder="templates"
)

_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


@blueprint.get("/")
def index() -> Response:
    """Every page but the API's docs. With this policy the browser refuses to turn any string into markup."""
    policy = f"{_POLICY}; require-trusted-types-for 'script'"
    return Response(render_template("index.html"), headers={"Content-Security-Policy": policy})


@blueprint.get("/docs")
def docs() -> str:
    return render_template("docs.html")


@blueprint.after_app_request
def guard(reply: Response) -> Response:
    reply.headers.setdefault("Content-Security-Policy", _POLICY)
    reply.headers["X-Content-Type-Options"] = "nosniff"
    reply.headers["Referrer-Policy"] = "no-referrer"
    reply.headers.setdefault("Cache-Control", "no-store")
    return reply
