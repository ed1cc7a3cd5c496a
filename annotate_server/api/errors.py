"""The one shape of every error: `{code, status, message}`, and `errors` by field where a body is invalid."""

from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice
from typing import Any

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound, RequestEntityTooLarge

from annotate_server import errors
from annotate_server.api import access
from annotate_server.api.blueprint import services

_CODES: dict[type[Exception], int] = {
    errors.InvalidInput: 422,
    errors.TooLarge: 413,
    errors.NotSignedIn: 401,
    errors.NotAllowed: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooMany: 429,
    errors.Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}, 503: {"Retry-After": "1"}}
_PROBLEMS_TOLD = 5


def install(app: Flask) -> None:
    for kind, code in _CODES.items():
        app.register_error_handler(kind, lambda error, code=code: _reply(code, str(error)))
    app.register_error_handler(
        OSError, lambda error: _reply(503, f"The data folder can't be used: {error.strerror}.")
    )
    app.register_error_handler(HTTPException, _http_error)


def _http_error(error: HTTPException) -> Response:
    code = error.code or 500
    if invalid := getattr(error, "data", {}).get("messages"):
        problems = dict(
            islice((each for part in invalid.values() for each in _problems(part, "")), _PROBLEMS_TOLD)
        )
        return _reply(code, " ".join(f"{field}: {text}" for field, text in problems.items()), errors=problems)
    if isinstance(error, NotFound):
        return _reply(code, f"There is nothing at {request.path}.")
    if isinstance(error, RequestEntityTooLarge):
        return _reply(
            code, f"An upload may have {services().settings.max_upload_mb} MB, and a form field 500 kB."
        )
    reply = _reply(code, error.description or error.name)
    if isinstance(error, MethodNotAllowed):
        reply.allow.update(error.valid_methods or ())
    return reply


def _problems(messages: Any, path: str) -> Iterator[tuple[str, str]]:
    """marshmallow's nested messages, as paths such as `labels.0.item`."""
    if isinstance(messages, dict):
        for name, inner in messages.items():
            yield from _problems(inner, path if name == "_schema" else f"{path}.{name}")
    else:
        yield path.lstrip(".") or "body", " ".join(map(str, messages))


def _reply(code: int, message: str, **more: Any) -> Response:
    reply = jsonify(code=code, status=HTTPStatus(code).phrase, message=message, **more)
    reply.status_code = code
    reply.headers.update(_HEADERS.get(code, {}))
    # A browser drops the cookie of a session that runs out. So one that is sent and refused was revoked.
    if code == 401 and access.cookie_name() in request.cookies:
        reply.headers["WWW-Authenticate"] = 'Bearer error="invalid_token"'
    return reply
