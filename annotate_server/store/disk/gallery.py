"""A project's images. The originals can't be rebuilt, so they reach the disk before their items do."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from annotate_server.errors import Unavailable
from annotate_server.predicting.inputs import images
from annotate_server.predicting.inputs.image_cells import PREFIX, is_reference
from annotate_server.store.disk.durable import flush


class Gallery:
    """A file is named after its content, so storing it twice, or from two processes, is harmless."""

    def __init__(self, project_folder: Path) -> None:
        self._originals = project_folder / "images"
        self._renditions = project_folder / "renditions"

    def __contains__(self, cell: object) -> bool:
        return is_reference(cell) and self._original(str(cell)).is_file()

    def put(self, contents: Iterable[tuple[str, bytes]]) -> None:
        """Store checked images, each under the cell that refers to it."""
        written = [_write(self._original(cell), content, durable=True) for cell, content in contents]
        for folder in (self._originals, *self._originals.parents[:3]) if written else ():
            flush(folder)

    def read(self, cell: str) -> bytes:
        try:
            return self._original(cell).read_bytes()
        except FileNotFoundError:
            raise Unavailable(
                f"The file {self._original(cell)} is missing. Restore it, or add its item again."
            ) from None

    def rendition(self, cell: str, side: int) -> bytes:
        """Made when it is first asked for. A full disk doesn't keep it from being shown."""
        path = self._renditions / f"{self._original(cell).name}-{side}"
        with suppress(FileNotFoundError):
            if content := path.read_bytes():
                return content
        content = images.rendition(self.read(cell), side)
        with suppress(OSError):
            _write(path, content, durable=False)
        return content

    def secret(self) -> bytes:
        """Signs the links to these images. Deleting its file ends every link that was given out."""
        path = self._originals / "secret"
        if not path.exists():
            draft = _write(path.with_name(secrets.token_hex(8)), secrets.token_bytes(32), durable=True)
            with suppress(FileExistsError):
                path.hardlink_to(draft)  # if two processes race, the first file wins
            draft.unlink()
            flush(self._originals)
        return path.read_bytes()

    def _original(self, cell: str) -> Path:
        assert is_reference(cell), "nothing else may become a path"
        return self._originals / cell.removeprefix(PREFIX)


def _write(path: Path, content: bytes, durable: bool) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{secrets.token_hex(8)}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
