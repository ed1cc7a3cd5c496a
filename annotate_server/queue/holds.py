"""Leases on the items that another tool serves next, so that batches here step over them."""

from collections.abc import Sequence
from importlib.resources import files

from redis.commands.core import Script

from annotate_server.queue.connection import Redis, reachable
from annotate_server.queue.keys import Keys

OTHER_TOOL = 0
"""Stands in for a user's id, of which none is 0."""
_HOLD = Script(None, files(__package__).joinpath("hold.lua").read_bytes())  # type: ignore[arg-type]


def free(redis: Redis, uid: str, positions: Sequence[int]) -> list[int]:
    """Those of the items that no annotator has a lease on, in the order given."""
    return _run(redis, uid, positions, "")


def hold(redis: Redis, uid: str, positions: Sequence[int], seconds: float) -> None:
    """Let go of what was held before, and hold those of the items that are free."""
    _run(redis, uid, positions if seconds > 0 else [], seconds)


def _run(redis: Redis, uid: str, positions: Sequence[int], seconds: float | str) -> list[int]:
    keys = Keys(uid)
    with reachable():
        names = [keys.expiries, keys.leases, keys.held(OTHER_TOOL)]
        return list(map(int, _HOLD(names, [OTHER_TOOL, seconds, *positions], redis)))
