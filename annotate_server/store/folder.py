"""A project's files: features, vectors, scores and models, which can all be rebuilt, and its uploads and images."""

import errno
import logging
from pathlib import Path
from typing import Any, Literal

import joblib
from filelock import BaseFileLock, FileLock

Shelf = Literal["features", "vectors", "scores", "models"]
log = logging.getLogger(__name__)


class ProjectFolder:
    def __init__(self, data_dir: Path, uid: str) -> None:
        self.path = data_dir / "projects" / uid
        self.uploads = self.path / "uploads"

    def save(self, shelf: Shelf, number: int, value: Any) -> None:
        """Replace the file in one step, so that readers see the old one or the new one. Hold its lock."""
        path = self.file(shelf, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        try:
            joblib.dump(value, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def load(self, shelf: Shelf, number: int) -> Any | None:
        """The stored value, or None if the file is missing or damaged. Arrays of a shard are memory-mapped."""
        path = self.file(shelf, number)
        for _ in range(2):
            before = _identity(path)
            if before is None:
                return None
            try:
                value = joblib.load(path, mmap_mode=None if shelf == "models" else "r")
            except Exception as error:  # a damaged pickle can raise anything
                if isinstance(error, MemoryError) or getattr(error, "errno", None) not in (
                    None,
                    errno.ENOENT,
                ):
                    raise  # the machine's trouble, and the file may be fine
                log.warning("%s can't be read: %r", path, error)
                value = None
            # joblib maps each array by the file's name, so a replacement meanwhile would mix two files.
            if _identity(path) == before:
                return value
        return None

    def file(self, shelf: Shelf, number: int) -> Path:
        return self.path / shelf / f"{number}.joblib"

    def lock(self, name: str) -> BaseFileLock:
        """A lock across processes, which the system frees the moment that its holder dies."""
        return FileLock(self.path / "locks" / name)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns
