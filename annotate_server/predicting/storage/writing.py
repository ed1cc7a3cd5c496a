"""Writes fitted objects as JSON and arrays. Only what is of no known kind, a plug-in's object, is pickled."""

import json
import math
import pickle
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from .estimators import as_arrays
from .kinds import FORMAT, HEADER, RELEASES, Kinds

_OUR_PACKAGE = __name__.partition(".")[0]


def write(target: Path | BinaryIO, content: dict[str, Any], kinds: Kinds) -> None:
    with ZipFile(target, "w") as archive:
        writer = _Writer(archive, kinds)
        encoded = {name: writer.encoded(value) for name, value in content.items()}
        header = {"format": FORMAT, "made_by": RELEASES, "content": encoded, "objects": writer.objects}
        archive.writestr(HEADER, json.dumps(header, allow_nan=False))


class _Writer:
    """A value that JSON lacks becomes an object with one key, which says what it is."""

    def __init__(self, archive: ZipFile, kinds: Kinds) -> None:
        self.archive, self.kinds = archive, kinds
        self.names = {id(kind.type): name for name, kind in kinds.items()}
        self.objects: list[dict[str, Any]] = []
        # By `id`, so that a shared part is stored once. Each value is kept alive, or its id could be reused.
        self.written: dict[int, tuple[Any, Any]] = {}

    def encoded(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if kind is float or isinstance(value, np.floating | np.integer | np.bool_):
            # The type matters: times a float32 array, Python's float gives float32, and NumPy's gives float64.
            return {
                "number": ["float" if kind is float else value.dtype.name, repr(np.asarray(value).item())]
            }
        if kind is list:
            return [self.encoded(each) for each in value]
        if tagged := _as_list(value):
            return {tagged[0]: self.encoded(tagged[1])}
        if id(value) not in self.written:
            self.written[id(value)] = value, self._reference(as_arrays(value))
        return self.written[id(value)][1]

    def kind_of(self, value: Any) -> str | None:
        """A learner of ours is stored as the class that it predicts with. A plug-in's subclass is of no kind."""
        for base in type(value).__mro__:
            if name := self.names.get(id(base)):
                fitted = all(hasattr(value, field) for field in (self.kinds[name].fields or "").split())
                return name if fitted else None
            if base.__module__.partition(".")[0] != _OUR_PACKAGE:
                break
        return None

    def _reference(self, value: Any) -> dict[str, Any]:
        if id(value) in self.names:
            return {"kind": self.names[id(value)]}
        if name := self.kind_of(value):
            listed = self.kinds[name].fields
            names = vars(value) if listed is None else listed.split()
            fields = {field: self.encoded(getattr(value, field)) for field in names}
            self.objects.append({"kind": name, "fields": fields})
            return {"object": len(self.objects) - 1}
        content = BytesIO()
        if type(value) is np.ndarray and not value.dtype.hasobject:
            np.save(content, value, allow_pickle=False)
            return {"array": self._added(content, "npy")}
        _Pickler(content, self).dump(value)
        return {"pickle": self._added(content, "pickle")}

    def _added(self, content: BytesIO, suffix: str) -> str:
        name = f"{len(self.archive.filelist)}.{suffix}"
        self.archive.writestr(name, content.getvalue())
        return name


class _Pickler(pickle.Pickler):
    """Stores our parts inside a plug-in's object, such as a `Vectorizer`, outside the pickle and by their kind."""

    def __init__(self, file: BytesIO, writer: _Writer) -> None:
        super().__init__(file, protocol=5)
        self.writer = writer

    def persistent_id(self, value: Any) -> Any:
        ours = id(value) in self.writer.names or self.writer.kind_of(value)
        return self.writer.encoded(value) if ours else None


def _as_list(value: Any) -> tuple[str, list[Any]] | None:
    kind = type(value)
    if kind is tuple:
        return "tuple", list(value)
    if kind is dict:
        return "dict", [list(pair) for pair in value.items()]
    if kind is slice:
        return "slice", [value.start, value.stop, value.step]
    if kind is sparse.csr_matrix:
        return "csr", [value.data, value.indices, value.indptr, tuple(map(int, value.shape))]
    if kind is partial:
        return "partial", [value.func, value.args, value.keywords]
    return None
