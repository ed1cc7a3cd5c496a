"""A folder or zip of images, with labels from its subfolders or from a table that names the files."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePosixPath

from annotate_server.errors import InvalidInput, TooLarge, naming
from annotate_server.files.readers import folders
from annotate_server.files.readers.archives import Member, read_member
from annotate_server.files.source import Line, ReadOptions, ReadReport, Source, as_text, listed, unused_name
from annotate_server.learning.names import fold
from annotate_server.predicting.inputs import image_cells, images
from annotate_server.predicting.inputs.columns import Value

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".gif", ".webp", ".avif", ".bmp", ".tif", ".tiff")
_GLANCED_AT = 50  # images
_ROWS_INSPECTED = 200


def is_image(member: Member) -> bool:
    return member.name.suffix.lower() in SUFFIXES


class ImageFiles:
    """With `glance` only the first images are opened, and the others get a cell that refers to nothing."""

    def __init__(self, members: list[Member], report: ReadReport, glance: bool) -> None:
        self._members, self._report, self._glance = members, report, glance
        self._images = [member for member in members if is_image(member)]
        for member in self._images:
            with naming(repr(str(member.name))):
                images.check_size(member.size)
        self._cells: dict[PurePosixPath, str | None] = {}
        self._held: dict[str, Member] = {}
        self._unread: list[str] = []

    def by_folder(self, options: ReadOptions) -> Source:
        found = folders.numbered(self._members, is_image, "not an image file", self._report)
        return self._with_images(folders.by_folder(found, "image", self._cell, options, self._report))

    def by_table(self, name: PurePosixPath, table: Source, options: ReadOptions) -> Source | None:
        """The table's rows with their images, then the images that it leaves out. None if it names no image."""
        head = list(islice(table.lines, _ROWS_INSPECTED))
        names, wanted = table.names, fold("id" if options.id_column is None else options.id_column)
        id_ = next((at for at, each in enumerate(names) if fold(each) == wanted), None)
        for by_stem in False, True:
            index = self._index(name, by_stem)
            if positions := _naming(head, index, by_stem, id_):
                break
        else:
            return None
        table.lines = chain(head, table.lines)
        self._report.note(f"The rows of {name.name!r} name the images.")
        targets = positions
        if len(positions) == 1 and wanted and id_ in (None, positions[0]):
            # The files' names are the ids, so the images need a column of their own.
            id_, targets = positions[0], [len(names)]
            names[id_] = "id" if wanted == "id" else names[id_]
            names.append(unused_name("image", names))
        lines = self._joined(table, index, dict(zip(positions, targets, strict=True)), id_)
        return self._with_images(replace(table, lines=lines))

    def _joined(
        self, table: Source, index: dict[str, Member], targets: dict[int, int], id_: int | None
    ) -> Iterator[Line]:
        number, named = 0, set[PurePosixPath]()
        for number, given in table.lines:
            cells = [*given, *[None] * (len(table.names) - len(given))]
            found = {at: index.get(_key(cells[at])) for at in targets if cells[at] is not None}
            named.update(member.name for member in found.values() if member)
            if missing := [as_text(cells[at]) for at, member in found.items() if not member]:
                self._unread += missing
                self._report.pass_over(number, "its image is missing, or several have that name")
                continue
            held = {targets[at]: self._cell(number, member) for at, member in found.items() if member}
            if all(held.values()):
                yield number, [held.get(at, cell) for at, cell in enumerate(cells)]
        others = [member for member in self._images if member.name not in named]
        if others:
            self._report.note(f"Images that no row names are items without a label: {len(others):,}.")
        for row, member in enumerate(others, number + 1):
            if cell := self._cell(row, member):
                filled = {id_: str(member.name), min(targets.values()): cell}
                yield row, [filled.get(at) for at in range(len(table.names))]

    def _index(self, table: PurePosixPath, by_stem: bool) -> dict[str, Member]:
        """Each image by every end of its path that no other has, and by its path from the table."""
        keys = [
            (_key("/".join(parts[start:])), member)
            for member in self._images
            for parts in [(member.name.with_suffix("") if by_stem else member.name).parts]
            for start in range(len(parts))
        ]
        counts = Counter(key for key, _ in keys)
        beside = (each for each in self._images if not by_stem and each.name.is_relative_to(table.parent))
        unique = {key: member for key, member in keys if counts[key] == 1}
        return unique | {_key(str(each.name.relative_to(table.parent))): each for each in beside}

    def _cell(self, number: int, member: Member) -> str | None:
        """None for an image that is damaged, whose row is passed over."""
        if self._glance and len(self._held) >= _GLANCED_AT and member.name not in self._cells:
            return image_cells.reference(ascii(member.name).encode())
        if member.name not in self._cells:
            content = read_member(member)
            try:
                images.check(content)
            except TooLarge as error:
                raise TooLarge(f"{str(member.name)!r}: {error}") from None
            except InvalidInput:
                self._unread.append(str(member.name))
                self._cells[member.name] = None
            else:
                self._cells[member.name] = cell = image_cells.reference(content)
                self._held[cell] = member
        if self._cells[member.name] is None:
            self._report.pass_over(number, "a damaged image")
        return self._cells[member.name]

    def _with_images(self, source: Source) -> Source:
        def lines() -> Iterator[Line]:
            yield from source.lines
            if not self._held:
                raise InvalidInput(f"None of the images can be read: {listed(self._unread, 5)}.")
            if self._unread:
                self._report.note(f"These images are missing or damaged: {listed(self._unread)}.")

        return replace(source, lines=lines(), images=self._held)


def _key(cell: Value) -> str:
    return unicodedata.normalize("NFC", as_text(cell)).replace("\\", "/").removeprefix("./")


def _naming(head: Sequence[Line], index: dict[str, Member], by_stem: bool, id_: int | None) -> list[int]:
    """The columns that name images. Of those that name the same ones, the first that is not the id."""
    hits: dict[int, dict[int, PurePosixPath]] = {}
    filled = Counter(at for _, cells in head for at, cell in enumerate(cells) if cell is not None)
    for number, cells in head:
        for at, key in enumerate(map(_key, cells)):
            if key in index:
                hits.setdefault(at, {})[number] = index[key].name
    if not hits:
        return []
    ranked = sorted(hits, key=lambda at: (-len({*hits[at].values()}), at == id_, at))
    if by_stem:  # labels such as 1 and 2 can look like names without an extension
        return ranked[:1] if 2 * len({*hits[ranked[0]].values()}) > len(head) else []
    chosen = ranked[:1]
    for at in ranked[1:]:
        if (
            id_ not in (at, ranked[0])
            and 2 * len(hits[at]) > filled[at]
            and all(hits[at] != hits[each] for each in chosen)
        ):
            chosen.append(at)
    return sorted(chosen)
