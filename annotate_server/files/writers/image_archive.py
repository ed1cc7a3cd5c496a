"""The export `zip`: the images, and the table that names them. It can be imported as it is."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from annotate_server.predicting.inputs import image_cells, images
from annotate_server.predicting.inputs.columns import Value

if TYPE_CHECKING:
    from annotate_server.files.writers.writing import Export, ExportedItem

_SHOWN_BY_BROWSERS = ("png", "jpeg", "gif", "webp")
_LARGEST_INLINE = 700_000  # bytes, whose base64 still fits a cell
_INLINE_SIDE = 1200


class _Pipe(io.RawIOBase):
    """It can't seek, so zipfile writes each member once and the archive can be streamed."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []

    def write(self, block: bytes) -> int:  # type: ignore[override]
        self._blocks.append(bytes(block))
        return len(block)

    def drain(self) -> bytes:
        blocks, self._blocks = self._blocks, []
        return b"".join(blocks)


def zipped(export: "Export", csv_lines: Callable[["Export"], Iterable[str]]) -> Iterator[bytes]:
    pipe, paths = _Pipe(), dict[str, str]()

    def path_of(cell: str, read: image_cells.Images) -> str:
        if cell not in paths:
            paths[cell] = f"images/{cell.removeprefix(image_cells.PREFIX)}.{images.format_of(read(cell))}"
        return paths[cell]

    with zipfile.ZipFile(pipe, "w") as archive, TemporaryFile() as table:
        table.writelines(line.encode() for line in csv_lines(_respelled(export, path_of)))
        table.seek(0)
        with archive.open("labels.csv", "w", force_zip64=True) as member:
            while block := table.read(2**16):
                member.write(block)
                yield pipe.drain()
        for cell, path in paths.items():
            archive.writestr(path, image_cells.content_of(cell, export.images))
            yield pipe.drain()
    yield pipe.drain()


def with_inline_images(export: "Export") -> "Export":
    """For a file that has to show its images without this server."""

    def inline(cell: str, read: image_cells.Images) -> str:
        content = read(cell)
        if len(content) > _LARGEST_INLINE or images.format_of(content) not in _SHOWN_BY_BROWSERS:
            content = images.rendition(content, _INLINE_SIDE)
        return image_cells.inline(content, f"image/{images.format_of(content)}")

    return _respelled(export, inline)


def _respelled(export: "Export", spell: Callable[[str, image_cells.Images], str]) -> "Export":
    names = [column.name for column in export.columns if column.kind == "image"]

    def changed(item: "ExportedItem") -> "ExportedItem":
        cells: dict[str, Value] = {
            name: spell(str(item.data[name]), export.images)
            for name in names
            if export.images and item.data.get(name)
        }
        return item._replace(data={**item.data, **cells})

    return replace(export, items=map(changed, export.items))
