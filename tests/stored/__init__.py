"""Installations as each format left them. Every later release must open them all."""

import json
import tarfile
from pathlib import Path

FORMATS = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def unpack(stored, data_dir):
    with tarfile.open(stored / "data.tar.xz") as archive:
        archive.extractall(data_dir, **{"filter": "data"} if hasattr(tarfile, "data_filter") else {})
    return data_dir
