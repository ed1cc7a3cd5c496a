"""A folder or zip in which each file is an item: its path is the id, and its subfolder the label."""

from collections.abc import Callable, Iterator, Mapping

from annotate_server.files.readers.archives import Member
from annotate_server.files.source import Line, ReadOptions, ReadReport, Source
from annotate_server.learning.names import fold

_UNLABELED = ("unlabeled", "unlabelled")


def by_folder(
    members: Mapping[int, Member],
    column: str,
    cell_of: Callable[[int, Member], str | None],
    options: ReadOptions,
    report: ReadReport,
) -> Source:
    """`members` are by row number. `cell_of` gives None for a file that it has passed over."""
    folders = {member.name.parent for member in members.values()}
    labeled = len(folders) > 1 or fold(options.label_column or "") == "folder"
    if (
        not labeled
        and options.label_column is None
        and (lone := next(filter(None, map(_label, members.values())), None))
    ):
        report.note(
            f"All files lie in {lone!r}. If that is their class, set the option label_column to folder."
        )
    skipped = set(options.skip_rows)

    def lines() -> Iterator[Line]:
        for number, member in members.items():
            if number in skipped:
                report.pass_over(number, "named in skip_rows")
            elif (cell := cell_of(number, member)) is not None:
                yield number, [str(member.name), cell or None, *[_label(member)] * labeled]

    return Source(["id", column, *["folder"] * labeled], lines(), label="folder" if labeled else None)


def numbered(
    members: list[Member], wanted: Callable[[Member], bool], otherwise: str, report: ReadReport
) -> dict[int, Member]:
    """The wanted files by row number. The others are passed over."""
    found = {}
    for number, member in enumerate(members, 1):
        if wanted(member):
            found[number] = member
        else:
            report.pass_over(number, otherwise)
    return found


def _label(member: Member) -> str | None:
    folder = member.name.parent.name
    return folder if folder and fold(folder) not in _UNLABELED else None
