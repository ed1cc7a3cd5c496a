"""Reads what `writing` wrote, or says why it can't be read."""

import json
import pickle
from ast import literal_eval
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from ..errors import UnreadableModel
from .kinds import FORMAT, HEADER, RELEASES, Kind, Kinds


class Stored(NamedTuple):
    content: dict[str, Any]
    by_other_releases: bool


def read(source: Path | BinaryIO, kinds: Kinds) -> Stored:
    """A plug-in's pickle is loaded too, so read only files that you trust."""
    whole = BytesIO(bytes_of(source))
    with reported_as("The model's file is damaged"), ZipFile(whole) as archive:
        header = json.loads(archive.read(HEADER))
        if header["format"] > FORMAT:
            raise UnreadableModel(
                f"The model's file has format {header['format']}, from a newer Annotate Server. "
                f"This one reads up to format {FORMAT}."
            )
        reader = _Reader(archive, kinds)
        for each in header["objects"]:
            reader.objects.append(reader.kind(each["kind"]).instance(reader.fields(each["fields"])))
        return Stored(reader.fields(header["content"]), header["made_by"] != RELEASES)


def bytes_of(source: Path | BinaryIO) -> bytes:
    """Any other `OSError` passes, since it is the machine's trouble and the file may be fine."""
    try:
        return source.read_bytes() if isinstance(source, Path) else source.read()
    except FileNotFoundError:
        raise UnreadableModel("The model's file is missing.") from None


@contextmanager
def reported_as(cause: str) -> Iterator[None]:
    try:
        yield
    except (UnreadableModel, MemoryError):
        raise
    except Exception as error:  # a damaged archive and a plug-in's code can raise anything
        raise UnreadableModel(f"{cause} ({type(error).__name__}: {error}).") from error


def missing_plugin(module: str, name: str) -> UnreadableModel:
    return UnreadableModel(f"The model needs {module}.{name}, from a plug-in that is not installed.")


def _number(kind: str, text: str) -> Any:
    value = float(text) if kind.startswith("float") else literal_eval(text)
    return value if kind == "float" else np.dtype(kind).type(value)


_FROM_LIST: dict[str, Callable[[list[Any]], Any]] = {
    "number": lambda parts: _number(*parts),
    "tuple": tuple,
    "dict": dict,
    "slice": lambda parts: slice(*parts),
    "csr": lambda parts: sparse.csr_matrix(tuple(parts[:3]), shape=parts[3]),
    "partial": lambda parts: partial(parts[0], *parts[1], **parts[2]),
}


class _Reader:
    def __init__(self, archive: ZipFile, kinds: Kinds) -> None:
        self.archive, self.kinds = archive, kinds
        self.objects: list[Any] = []
        self.members: dict[str, Any] = {}

    def fields(self, encoded: dict[str, Any]) -> dict[str, Any]:
        return {name: self.decoded(value) for name, value in encoded.items()}

    def kind(self, name: str) -> Kind:
        if name not in self.kinds:
            raise UnreadableModel(f"The model has a part of the kind {name!r}, from a newer Annotate Server.")
        return self.kinds[name]

    def decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decoded(each) for each in value]
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag == "object":
            return self.objects[content]
        if tag == "kind":
            return self.kind(content).type
        if tag in _FROM_LIST:
            return _FROM_LIST[tag](self.decoded(content))
        if content not in self.members:
            self.members[content] = self._member(tag, content)
        return self.members[content]

    def _member(self, tag: str, name: str) -> Any:
        file = BytesIO(self.archive.read(name))  # reading all of it verifies its checksum
        if tag == "array":
            return np.load(file, allow_pickle=False)
        with reported_as("The object of the model's plug-in can't be loaded"):
            return _Unpickler(file, self).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BytesIO, reader: _Reader) -> None:
        super().__init__(file)
        self.reader = reader

    def persistent_load(self, encoded: Any) -> Any:
        return self.reader.decoded(encoded)

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError) as error:
            raise missing_plugin(module, name) from error
