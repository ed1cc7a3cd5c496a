"""The files of features, scores and models."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from annotate_server.store.disk.folder import ProjectFolder

VALUE = {
    "by": "a model",
    "empty": np.empty((3, 0), np.float32),
    "odd": np.arange(3, dtype=np.uint8),
    "columns": np.asfortranarray(np.arange(6.0).reshape(2, 3)),
    "strided": np.arange(10)[::3],
    "words": sparse.random(4, 9, 0.5, "csr", np.float32, 0),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return ProjectFolder(tmp_path_factory.mktemp("data"), "uid")


def plain(value):
    return {
        name: np.asarray(each.toarray() if name == "words" else each).tolist() for name, each in value.items()
    }


@pytest.mark.parametrize("shelf", ["features", "models"])
def test_a_value_comes_back_and_outlives_its_replacement(folder, shelf):
    folder.save(shelf, 0, VALUE)
    first = folder.load(shelf, 0)
    folder.save(shelf, 0, {"by": "another"})
    assert plain(first) == plain(VALUE)
    assert first["columns"].flags.aligned
    assert folder.load(shelf, 0) == {"by": "another"}


@given(st.data(), st.sampled_from(["features", "models"]))
def test_a_damaged_file_never_gives_another_value(folder, data, shelf):
    folder.save(shelf, 1, VALUE)
    path = folder.file(shelf, 1)
    content = bytearray(path.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    path.write_bytes(content[:at])
    assert folder.load(shelf, 1, skim=True) is None
    content[at] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    found = folder.load(shelf, 1)
    assert found is None or plain(found) == plain(VALUE)  # the byte may be padding
