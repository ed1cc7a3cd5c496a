"""Writing files so that they outlast a power cut."""

import os
from collections.abc import Iterable
from pathlib import Path


def write(path: Path, blocks: Iterable[bytes]) -> None:
    """The file's name lasts only once its folder is synced too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(blocks)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
