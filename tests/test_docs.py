"""The docs name all that is public, their links lead somewhere, and their examples run."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from annotate_server.cli import COMMANDS
from annotate_server.settings import PREFIX, Settings
from tests.running import missing

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_command_and_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    names = [f"`annotate {name}" for name in COMMANDS] + [
        f"`{PREFIX}{name.upper()}`" for name in Settings.model_fields
    ]
    assert [name for name in names if name not in page] == []


def test_every_route_is_documented(idle_server):
    manual = " ".join(page.read_text() for page in PAGES)
    paths = idle_server.admin.ok("GET", "/openapi.json")["paths"]
    ends = [re.sub(r"^/api/v1/(projects/{project}/?)?", "", path) for path in paths]
    assert [end for end in ends if not re.search(re.sub(r"{\w+}", r"\\w+", end), manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_first_project_of_the_api_page(idle_server):
    if not shutil.which("curl"):
        missing("curl is not installed")
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    environment = {"PATH": os.environ["PATH"], "URL": idle_server.url, "TOKEN": idle_server.admin.token}
    output = subprocess.run(
        ["sh", "-ec", script], env=environment, check=True, capture_output=True, text=True
    ).stdout
    assert re.findall(r"^\d,[\w ]+,(\w+)", output, re.MULTILINE) == ["good", "bad"]
