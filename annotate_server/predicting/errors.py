"""Failures that a user can act on. Each message names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class AnnotateError(Exception):
    """Base of every failure whose message is meant for the user."""


class InvalidInput(AnnotateError, ValueError):
    """What was sent can't be used as it is."""


class TooLarge(InvalidInput):
    """What was sent is past a stated limit."""


class Unavailable(AnnotateError):
    """A part of the server is out of reach. The same request may work later."""


class UnreadableModel(AnnotateError):
    """A model's file is missing or damaged, has a newer format, or needs a plug-in that is not installed."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Says where in the input a fault lies."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{place}: {error}") from None
