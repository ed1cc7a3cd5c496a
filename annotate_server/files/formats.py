"""Which reader a file goes to."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name

from annotate_server.errors import InvalidInput
from annotate_server.files import limits
from annotate_server.files.archives import gzip_member, open_members, unpack
from annotate_server.files.source import ReadOptions, ReadReport, Source
from annotate_server.files.texts import read_text_files

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".txt": "text",
    ".zip": "zip",
}
# By name, so that reading a CSV doesn't load DuckDB.
_READERS = {
    "csv": "delimited:read_delimited",
    "xlsx": "workbook:read_workbook",
    "json": "objects:read_json",
    "jsonl": "objects:read_json",
    "parquet": "parquet:read_parquet",
    "text": "texts:read_text",
}


@contextmanager
def open_source(path: Path, options: ReadOptions, scratch: Path) -> Iterator[tuple[Source, ReadReport]]:
    """The rows of a file or folder. What has to be unpacked goes to `scratch`."""
    name = path.name
    if not path.is_dir():
        limits.check_bytes(path.stat().st_size, limits.FILE_BYTES, "The file")
    if path.is_file() and path.suffix.lower() == ".gz":
        name, path = path.stem, unpack(gzip_member(path), scratch / "gunzipped")
    if path.is_file() and not path.stat().st_size:
        raise InvalidInput("The file is empty.")
    with ExitStack() as stack:
        if path.is_dir() or options.format == "zip" or name.lower().endswith(".zip"):
            members = stack.enter_context(open_members(path))
            if len(members) != 1 or SUFFIXES.get(members[0].name.suffix.lower()) in (None, "zip"):
                report = ReadReport("folder" if path.is_dir() else "zip")
                yield read_text_files(members, options, report), report
                return
            name, path = members[0].name.name, unpack(members[0], scratch / "unzipped")
        report = ReadReport(_format(name, options))
        read: Callable[..., Source] = resolve_name(f"{__package__}.{_READERS[report.format]}")
        yield read(path, options, report), report


def known_ending(name: str) -> str:
    """The part of a user's file name that tells its format. It is safe in a path."""
    name = name.lower()
    packed = ".gz" * name.endswith(".gz")
    return next((suffix for suffix in SUFFIXES if name.removesuffix(packed).endswith(suffix)), "") + packed


def _format(name: str, options: ReadOptions) -> str:
    if options.format and options.format != "zip":
        return options.format
    suffix = "." + name.rpartition(".")[2].lower()
    if suffix not in SUFFIXES:
        raise InvalidInput(
            "The file's name doesn't end in a known format. Save it as one of "
            f"{', '.join(SUFFIXES)}, or set the option format."
        )
    return "csv" if SUFFIXES[suffix] == "text" and options.delimiter else SUFFIXES[suffix]
