"""The limit on failed sign-ins, which must never let a stranger lock anyone out.

A whole office or proxy may share one address, so a valid token works from an address that is past the limit.
That gives a guesser nothing, since the server's tokens are too long to guess. The exception is a short token that
the admin chose: past the limit it works only from addresses that have used it before.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from annotate_server.errors import NotSignedIn, TooMany

MOST_FAILURES = 20
SECONDS = 60
UNGUESSABLE = 24  # characters
_MOST_ADDRESSES = 10_000
_REFUSAL = (
    f"Too many wrong tokens came from this address. Try again in {SECONDS} seconds, or with a valid one."
)


class SignInLimit:
    """Kept in the web process, so that signing in works while Redis is down."""

    def __init__(self) -> None:
        self._failures: dict[str, tuple[float, set[int]]] = {}
        self._proven: set[str] = set()
        self._lock = threading.Lock()

    @contextmanager
    def limited(self, address: str, token: str) -> Iterator[None]:
        """Surrounds the check of a token."""
        guessable = len(token) < UNGUESSABLE
        if guessable and address not in self._proven and self._count(address) >= MOST_FAILURES:
            raise TooMany(_REFUSAL)
        try:
            yield
        except NotSignedIn:
            if self._count(address) >= MOST_FAILURES:
                raise TooMany(_REFUSAL) from None
            self._note(address, token)
            raise
        if guessable and len(self._proven) < _MOST_ADDRESSES:
            self._proven.add(address)

    def _count(self, address: str) -> int:
        since, tried = self._failures.get(address, (0.0, set()))
        return len(tried) if time.monotonic() < since + SECONDS else 0

    def _note(self, address: str, token: str) -> None:
        with self._lock:
            if not self._count(address):
                self._failures.pop(address, None)
                self._failures[address] = time.monotonic(), set()
            # A script that repeats one revoked token is not guessing.
            self._failures[address][1].add(hash(token))
            if len(self._failures) > _MOST_ADDRESSES:
                del self._failures[next(iter(self._failures))]
