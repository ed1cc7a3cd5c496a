"""The audit sample: which items are held back for random picks, and which of them the draw has reached.

Every item has a key between 0 and 1. Items with a key under the reserve's share are never picked actively,
and random picks take them in key order. So the labeled start of that order is a simple random sample.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from annotate_server.predicting.inputs.features import Floats, Integers

SMALLEST_RESERVE = 0.2
_HEAVIEST = 0.05  # the share of the covered items that one label of a late arrival may stand for


def keys(ids: Iterable[str], seed: int) -> Floats:
    """A seeded hash of each id, uniform on [0, 1)."""
    hashes = b"".join(blake2b(f"{seed}:{item}".encode(), digest_size=8).digest() for item in ids)
    return (np.frombuffer(hashes, "<u8") >> 11) / 2**53


def reserve_share(random_share: float) -> float:
    """The share of the pool that is held back from active picks."""
    return max(SMALLEST_RESERVE, random_share) if random_share else 0.0


@dataclass(frozen=True)
class Draw:
    """The random picks so far. Each shows that the draw passed every lower key in the pool as it then was."""

    keys: Floats
    pool_sizes: Integers
    """How many items had arrived when each pick was made."""

    def reach(self, positions: Integers) -> Floats:
        """For items by order of arrival, the highest key drawn since: their chance to be in the sample."""
        order = np.argsort(self.pool_sizes)
        highest_since = np.append(np.maximum.accumulate(self.keys[order][::-1])[::-1], 0.0)
        return highest_since[np.searchsorted(self.pool_sizes[order], positions, side="right")]

    @property
    def covered(self) -> int:
        """How many items, from the first to arrive, the audit sample speaks for.

        Late arrivals join once the draw has caught up enough. Before that, one or two of their labels would
        stand for all of them and swamp the estimate.
        """
        sizes = np.unique(self.pool_sizes)
        reach = self.reach(sizes - 1)
        caught_up = (reach * sizes >= 1 / _HEAVIEST) | (reach >= reach.max(initial=0) / 2)
        return int(sizes[caught_up].max(initial=0))

    def weights(self, item_keys: Floats, positions: Integers) -> Floats:
        """How many items each labeled item stands for (Horvitz and Thompson 1952); 0 outside the sample."""
        reach = self.reach(positions)
        sampled = (item_keys <= reach) & (reach > 0) & (positions < self.covered)
        return np.divide(1.0, reach, out=np.zeros(len(reach)), where=sampled)
