"""A multi-label model's output by class name. Since it was trained, classes may have been merged into one name."""

from collections.abc import Iterable, Sequence


def classes(names: Sequence[str], chosen: Iterable[bool]) -> list[str]:
    return list(dict.fromkeys(name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen))


def probabilities(names: Sequence[str], by_index: Iterable[float]) -> dict[str, float]:
    """A merged class is at least as likely as its likeliest part. A sum could pass 1."""
    found: dict[str, float] = {}
    for name, probability in zip(names, by_index, strict=True):
        found[name] = max(probability, found.get(name, 0.0))
    return found
