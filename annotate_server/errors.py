"""Failures that a user can act on. Each message names the cause."""

from annotate_server.predicting.errors import (
    AnnotateError,
    InvalidInput,
    TooLarge,
    Unavailable,
    UnreadableModel,
    naming,
)

__all__ = [
    "AnnotateError",
    "Conflict",
    "InvalidInput",
    "NotAllowed",
    "NotFound",
    "NotSignedIn",
    "TooLarge",
    "TooMany",
    "Unavailable",
    "UnreadableModel",
    "naming",
]


class TooMany(AnnotateError):
    """The caller is past a stated rate."""


class NotSignedIn(AnnotateError):
    """No valid token or session came with the request."""


class NotAllowed(AnnotateError):
    """The caller is known, but may not do this."""


class NotFound(AnnotateError):
    """The thing that was named doesn't exist."""


class Conflict(AnnotateError):
    """The request contradicts what is stored."""
