"""Plain text: one item a line, or one item a file."""

import io
from collections.abc import Iterator
from os.path import commonprefix
from pathlib import Path

from annotate_server.errors import InvalidInput
from annotate_server.files import limits
from annotate_server.files.archives import Member, read_member
from annotate_server.files.decoding import choose_encoding, file_encoding, read_lines, undecodable
from annotate_server.files.source import Line, ReadOptions, ReadReport, Source, listed

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".eml", "")


def is_text(member: Member) -> bool:
    return member.name.suffix.lower() in _TEXT_SUFFIXES


def read_text(path: Path, options: ReadOptions, report: ReadReport) -> Source:
    encoding = file_encoding(path, options.encoding, report)
    skipped = set(options.skip_rows)

    def lines() -> Iterator[Line]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            limits.check_count(number, 2 * limits.ROWS, "The file has more than {} lines.")
            if number == 1 and "\t" in line.strip():
                report.note(
                    "Each line is one text. If tabs separate columns, set the option delimiter to tab."
                )
            if number in skipped:
                report.pass_over(number, "named in skip_rows")
            else:
                yield number, [line.strip() or None]

    return Source(["text"], lines())


def read_text_files(members: list[Member], options: ReadOptions, report: ReadReport) -> Source:
    """Each file's path is its id. Where files lie in several folders, the column `folder` says in which."""
    texts = []
    for number, member in enumerate(members, 1):
        if is_text(member):
            limits.check_bytes(member.size, 4 * limits.CELL_CHARACTERS, f"The text {str(member.name)!r}")
            texts.append((number, member))
        else:
            report.pass_over(number, "not a text file")
    if members and not texts:
        names = listed((member.name for member in members), 5)
        raise InvalidInput(
            f"There are no text files (.txt, .md) and no images (.png, .jpg) among {names}. Import tables one by one."
        )
    # Zipping a folder adds its name to every path. Without it, the zip and the folder give the same ids.
    shared = len(commonprefix([member.name.parts[:-1] for _, member in texts]))  # noqa: RUF071
    in_folders = any(len(member.name.parts) > shared + 1 for _, member in texts)
    if in_folders and options.label_column is None:
        report.note("If the folders are classes, set the option label_column to folder.")

    def lines() -> Iterator[Line]:
        for number, member in texts:
            parts = member.name.parts[shared:]
            folder = [parts[-2] if len(parts) > 1 else None] if in_folders else []
            yield number, ["/".join(parts), _decoded(member, options, report) or None, *folder]

    return Source(["id", "text", "folder"] if in_folders else ["id", "text"], lines())


def _decoded(member: Member, options: ReadOptions, report: ReadReport) -> str:
    content = read_member(member)
    encoding = choose_encoding([content], options.encoding, report)
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff").strip()
    except UnicodeError:
        raise undecodable(f"The file {str(member.name)!r}", encoding) from None
