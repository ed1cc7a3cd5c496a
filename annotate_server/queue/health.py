"""How full the queues are, and which workers are alive."""

import socket
from datetime import UTC, datetime
from typing import Any, NamedTuple

from annotate_server.queue import jobs
from annotate_server.queue.connection import Redis, reachable
from annotate_server.queue.keys import Keys

_ALIVE, _BUSY = "annotate:workers:alive", "annotate:workers:busy"
_SILENT_SECONDS = 12


class Backlog(NamedTuple):
    jobs: int
    oldest_seconds: float


def report_alive(redis: Redis, name: str, busy: bool) -> None:
    """RQ's own list of workers stays empty after Redis has lost it, so we keep one that heals."""
    now, name = _now(redis), f"{socket.gethostname()} {name}"
    with redis.pipeline() as transaction:
        transaction.zadd(_ALIVE, {name: now})
        transaction.zadd(_BUSY, {name: now if busy else 0})
        for key in (_ALIVE, _BUSY):
            transaction.zremrangebyscore(key, 0, now - _SILENT_SECONDS)
        transaction.execute()


def workers(redis: Redis) -> dict[str, int]:
    return {"alive": len(_heard(redis, _ALIVE)), "busy": len(_heard(redis, _BUSY))}


def has_worker_here(redis: Redis) -> bool:
    """On this machine, or in this container."""
    return any(name.startswith(f"{socket.gethostname()} ".encode()) for name in _heard(redis, _ALIVE))


def waiting(redis: Redis) -> int:
    with reachable():
        return sum(jobs.lane(redis, name).count for name in jobs.LANES)


def backlogs(redis: Redis) -> dict[str, Backlog]:
    found = {}
    with reachable():
        for name in jobs.LANES:
            queue = jobs.lane(redis, name)
            since = [job.enqueued_at for job in queue.get_jobs(0, 1) if job.enqueued_at]
            waited = (datetime.now(UTC) - since[0]).total_seconds() if since else 0.0
            found[name] = Backlog(queue.count, max(waited, 0.0))
    return found


def depth(redis: Redis, uid: str) -> tuple[int, int]:
    """How many of a project's items are ranked, and how many are leased."""
    keys = Keys(uid)
    with reachable():
        now = _now(redis)
        expiries: Any = redis.hvals(keys.expiries)
        ranked: Any = redis.zcard(keys.ranked)
    return ranked, sum(float(expiry) > now for expiry in expiries)


def _heard(redis: Redis, key: str) -> Any:
    with reachable():
        return redis.zrangebyscore(key, _now(redis) - _SILENT_SECONDS, "+inf")


def _now(redis: Redis) -> float:
    clock: Any = redis.time()  # one clock for workers on all machines
    return clock[0] + clock[1] / 1e6
