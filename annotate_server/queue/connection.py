"""The Redis client, and the one error that its failures become."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis, RedisError

from annotate_server.errors import Unavailable

__all__ = ["Redis", "connect", "ping", "reachable"]

TIMEOUT_SECONDS = 2


def connect(address: str) -> Redis:
    """A client that fails quickly and never repeats a command, which `from_url` ensures."""
    return Redis.from_url(address, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS)


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise Unavailable(f"The queue (Redis) is unavailable: {error}") from error


def ping(redis: Redis) -> None:
    with reachable():
        redis.ping()
