"""Plain text: one item a line, or one item a file."""

import io
from collections.abc import Iterator
from pathlib import Path

from annotate_server.errors import InvalidInput, naming
from annotate_server.files import limits
from annotate_server.files.readers.archives import Member, read_member
from annotate_server.files.readers.decoding import choose_encoding, read_lines
from annotate_server.files.readers.folders import by_folder, numbered
from annotate_server.files.source import Line, ReadOptions, ReadReport, Source, listed

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".eml", "")


def is_text(member: Member) -> bool:
    return member.name.suffix.lower() in _TEXT_SUFFIXES


def read_text(path: Path, options: ReadOptions, report: ReadReport) -> Source:
    encoding = choose_encoding(path.open("rb"), options.encoding, report)
    skipped = set(options.skip_rows)

    def lines() -> Iterator[Line]:
        for number, line in enumerate(read_lines(path.open("rb"), encoding), 1):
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
    texts = numbered(members, is_text, "not a text file", report)
    if members and not texts:
        names = listed((member.name for member in members), 5)
        raise InvalidInput(
            f"There are no text files (.txt, .md) and no images (.png, .jpg) among {names}. Import tables one by one."
        )

    def text_of(_number: int, member: Member) -> str:
        with naming(repr(str(member.name))):
            limits.check_bytes(member.size, 4 * limits.CELL_CHARACTERS, "The text")
            content = read_member(member)
            encoding = choose_encoding(io.BytesIO(content), options.encoding, report)
            return "".join(read_lines(io.BytesIO(content), encoding)).strip()

    return by_folder(texts, "text", text_of, options, report)
