"""Browser sessions."""

from typing import Any

from flask import Response, jsonify, request
from marshmallow import Schema, fields

from annotate_server.api import access
from annotate_server.api.blueprint import Blueprint, services
from annotate_server.api.fields import Text
from annotate_server.errors import NotAllowed
from annotate_server.labeling.accounts import people
from annotate_server.store.sql.users import User

blueprint = Blueprint("sessions", "Signing in to the pages")


class SignIn(Schema):
    token = Text(1000, required=True)


class Session(Schema):
    name = fields.String()
    role = fields.String()
    csrf_token = fields.String(
        allow_none=True, metadata={"description": f"Send it back as {access.CSRF_HEADER}."}
    )


@blueprint.post("/session")
@access.open_to(access.ANYONE)
@blueprint.doc(security=[])
@blueprint.arguments(SignIn)
@blueprint.response(200, Session)
def sign_in(body: dict[str, Any]) -> Response:
    """Trade a token for a session cookie"""
    # Another site's form can't send this content type, so it can't sign a browser in as someone else.
    if not request.is_json:
        raise NotAllowed("Signing in needs the header `Content-Type: application/json`.")
    with access.guessing(body["token"]):
        user, session = people.sign_in(services(), body["token"])
    reply = jsonify(_described(user, session))
    lifetime, name = people.SESSION_SECONDS, access.cookie_name()
    reply.set_cookie(name, session, lifetime, **_cookie_terms())
    return reply


@blueprint.get("/session")
@access.open_to("annotator")
@blueprint.response(200, Session)
def current() -> dict[str, Any]:
    """Who is calling"""
    return _described(access.caller(), request.cookies.get(access.cookie_name()))


@blueprint.delete("/session")
@access.open_to("annotator")
@blueprint.response(204)
def sign_out() -> Response:
    """End the session"""
    people.sign_out(services(), request.cookies.get(access.cookie_name(), ""))
    reply = Response(status=204)
    reply.delete_cookie(access.cookie_name(), **_cookie_terms())
    return reply


def _cookie_terms() -> dict[str, Any]:
    """Under a proxy's path prefix, other applications of the host don't get the cookie."""
    path = f"{request.script_root}/"
    return {"path": path, "secure": request.is_secure, "httponly": True, "samesite": "Strict"}


def _described(user: User, session: str | None) -> dict[str, Any]:
    return {
        "name": user.name,
        "role": user.role,
        "csrf_token": access.csrf_token(session) if session else None,
    }
