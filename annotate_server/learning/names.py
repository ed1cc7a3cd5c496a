"""When two spellings name the same column or class."""

import unicodedata

NO_CLASS = "[]"
"""In a cell of a file, the label of an item to which no class applies. An empty cell is no label at all."""


def fold(name: str) -> str:
    """What spellings of a name have in common, whatever their case, width and spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def several(label: str) -> list[str]:
    """The classes in a label such as `a|b`."""
    names = [name.strip() for name in label.split("|")]
    return names if all(names) else [label]
