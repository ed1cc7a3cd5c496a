"""Bytes into lines of text."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import chardet

from annotate_server.errors import InvalidInput
from annotate_server.files import limits
from annotate_server.files.source import ReadReport

_SAMPLE_BYTES = 200_000
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))


def choose_encoding(pieces: Iterable[bytes], named: str | None, report: ReadReport) -> str:
    """The encoding that the user named, or the one that chardet finds in `pieces`."""
    if named:
        try:
            io.TextIOWrapper(io.BytesIO(), named)
        except (LookupError, ValueError):
            raise InvalidInput(f"{named!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None
        report.encoding = named
        return named
    sample = bytearray()
    for piece in pieces:
        # The first accent may come a million lines down, and a little ASCII is enough to show the language.
        if len(sample) < 1000 or not piece.isascii():
            sample += piece.translate(None, _CONTROLS)
            if len(sample) >= _SAMPLE_BYTES:
                break
    if sample.isascii():
        sample.clear()  # which chardet calls UTF-8
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(sample, encoding_era=era, prefer_superset=True, compat_names=False)["encoding"]
    if encoding is None:
        raise InvalidInput("The file is not text. If its name has the wrong ending, set the option format.")
    if not encoding.startswith("utf"):
        report.note(f"The encoding {encoding} is a guess. If letters look wrong, set the option encoding.")
    report.encoding = encoding
    return encoding


def undecodable(what: str, encoding: str) -> InvalidInput:
    return InvalidInput(
        f"{what} is not valid {encoding} throughout. Set the option encoding, or save it as UTF-8."
    )


def read_lines(path: Path, encoding: str, longest: int = limits.ROW_CHARACTERS) -> Iterator[str]:
    """The file's lines, with any kind of line end as `\\n` and without byte-order marks."""
    with path.open(encoding=encoding) as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    limits.check_count(len(line), longest, f"Line {number} has more than {{}} characters.")
                if number == 1 and line.count("\0") > len(line) / 4:
                    raise InvalidInput(
                        "The file is full of NUL characters. If it is text, set the option encoding, "
                        "probably to utf-16-le."
                    )
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise undecodable("The file", encoding) from None


def file_encoding(path: Path, named: str | None, report: ReadReport) -> str:
    with path.open("rb") as file:
        return choose_encoding(iter(lambda: file.readline(_SAMPLE_BYTES), b""), named, report)
