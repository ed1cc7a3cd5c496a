"""When two spellings name the same column or class."""

import unicodedata


def fold(name: str) -> str:
    """What spellings of a name have in common, whatever their case, width and spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
