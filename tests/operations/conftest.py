import os

import pytest
from click.testing import CliRunner

from annotate_server.cli import main
from tests import stored
from tests.browser.chromium import browse, chromium  # noqa: F401


@pytest.fixture
def annotate():
    """Runs a command in this process. It must succeed, or else end with an error that holds `refusal`."""

    def run(*arguments, refusal=None, **settings):
        environment = {name: None for name in os.environ if name.startswith("ANNOTATE_")}
        environment |= {f"ANNOTATE_{name.upper()}": value and str(value) for name, value in settings.items()}
        result = CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code == bool(refusal) and (refusal or "") in result.output, result.output
        return result.output

    return run


@pytest.fixture
def data(tmp_path):
    """The data folder of a stopped server."""
    return stored.unpack(stored.FORMATS[-1], tmp_path / "data")


@pytest.fixture
def contents(tmp_path):
    """Every name and byte in the test's folder."""
    return lambda: {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Of an empty database. None is SQLite in the data folder."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
