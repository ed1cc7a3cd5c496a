"""Writing files so that they outlast a power cut."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def write(path: Path, blocks: Iterable[bytes]) -> None:
    """The file's name lasts only once its folder is synced too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(blocks)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path, sync: bool = False) -> Iterator[Path]:
    """A draft that then replaces the file in one step, so that readers see the old one or the new. Hold its lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    try:
        yield draft
        if sync:
            flush(draft)
        draft.replace(path)
        if sync:
            flush(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Of a file or a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
