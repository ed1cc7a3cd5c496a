"""A project's files: features, vectors, scores and models, which can all be rebuilt, and its uploads and images."""

import logging
from pathlib import Path
from typing import Any, Literal

from filelock import BaseFileLock, FileLock

from annotate_server.store.disk import mapped_file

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
            mapped_file.write(draft, value)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def load(self, shelf: Shelf, number: int, skim: bool = False) -> Any | None:
        """The stored value, or None if the file is missing or damaged. Arrays of a shard are memory-mapped.

        With `skim` the cost doesn't depend on their size, and damage within them goes unseen.
        """
        path = self.file(shelf, number)
        try:
            return mapped_file.read(path, mapped=shelf != "models", check_arrays=not skim)
        except FileNotFoundError:
            return None
        except (MemoryError, OSError):
            raise  # the machine's trouble, and the file may be fine
        except Exception as error:  # the pickle of another release can raise anything
            log.warning("%s can't be read: %r", path, error)
            return None

    def file(self, shelf: Shelf, number: int) -> Path:
        return self.path / shelf / f"{number}.bin"

    def lock(self, name: str) -> BaseFileLock:
        """A lock across processes, which the system frees the moment that its holder dies."""
        return FileLock(self.path / "locks" / name)
