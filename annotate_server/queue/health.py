"""How full the queues are, and which workers are alive."""

from typing import Any

from annotate_server.queue import jobs
from annotate_server.queue.connection import Redis, reachable
from annotate_server.queue.keys import Keys

_ALIVE, _BUSY = "annotate:workers:alive", "annotate:workers:busy"
_SILENT_SECONDS = 12


def report_alive(redis: Redis, name: str, busy: bool) -> None:
    """RQ's own list of workers stays empty after Redis has lost it, so we keep one that heals."""
    now = _now(redis)
    with redis.pipeline() as transaction:
        transaction.zadd(_ALIVE, {name: now})
        transaction.zadd(_BUSY, {name: now if busy else 0})
        for key in (_ALIVE, _BUSY):
            transaction.zremrangebyscore(key, 0, now - _SILENT_SECONDS)
        transaction.execute()


def of(redis: Redis, uid: str) -> dict[str, Any]:
    keys = Keys(uid)
    with reachable():
        now = _now(redis)
        expiries: Any = redis.hvals(keys.expiries)
        alive, busy = (redis.zcount(key, now - _SILENT_SECONDS, "+inf") for key in (_ALIVE, _BUSY))
        leased = sum(float(expiry) > now for expiry in expiries)
        return {
            "queue": {"reachable": True, "ranked": redis.zcard(keys.ranked), "leased": leased},
            "workers": {"alive": alive, "busy": busy},
            "jobs": {"waiting": sum(jobs.lane(redis, name).count for name in jobs.LANES)},
        }


def _now(redis: Redis) -> float:
    clock: Any = redis.time()  # one clock for workers on all machines
    return clock[0] + clock[1] / 1e6
