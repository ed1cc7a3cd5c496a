"""A test of a target that stays valid however often it is asked.

The test looks at one model version each time the audit sample has grown by a fifth, and the chances of
error of all looks add up to 5% (alpha spending; Lan and DeMets 1983). A sum needs no assumption about how
the looks depend on each other, so it holds although the model changes and audit labels are reused.
"""

import math

RISK = 0.05
FIRST = 20
GROWTH = 1.2
_PATIENCE = 10  # half of the risk is spent on this many looks


def number(audit_size: int) -> int:
    """The latest look that an audit sample of this size has reached, from 0. It is -1 before the first."""
    look = -1
    while size(look + 1) <= audit_size:
        look += 1
    return look


def size(look: int) -> int:
    """The audit size at which a look is due."""
    return math.ceil(FIRST * GROWTH**look - 1e-9)


def tail(audit_size: int) -> float:
    """The chance of error that the look at this audit size may spend."""
    step = max(0, number(audit_size)) + _PATIENCE
    return RISK * _PATIENCE / (step * (step + 1))
