"""How far each user has come through the labeled items that are served again. If lost, it is found anew."""

from typing import Any

from annotate_server.queue.connection import Redis, reachable
from annotate_server.queue.keys import Keys


def passed(redis: Redis, uid: str, user_id: int, gold: bool) -> int:
    """The user has answered every such item up to this turn."""
    with reachable():
        turn: Any = redis.hget(Keys(uid).turns, f"{user_id}:{gold:d}")
    return int(turn or 0)


def set_passed(redis: Redis, uid: str, user_id: int, gold: bool, turn: int) -> None:
    with reachable():
        redis.hset(Keys(uid).turns, f"{user_id}:{gold:d}", str(turn))
