import json
import statistics

import pytest
from click.testing import CliRunner

from annotate_server.cli import main
from annotate_server.files.writers.writing import MEDIA_TYPES
from tests.running import texts

ITEMS, TRUTH = texts(60)


@pytest.fixture(scope="module")
def project(server):
    admin = server.admin
    project = admin.project(ITEMS)
    admin.label(project, ["t0"], {"t0": "food"})
    admin.label(project, list(TRUTH)[:20], TRUTH)
    admin.settle(project)
    return project


def annotate(server, project, *arguments):
    arguments = [*map(str, arguments), "--project", project.rpartition("/")[2]]
    return CliRunner().invoke(main, arguments, env=server.settings.environment())


def test_every_item_is_labeled_or_predicted(admin, project):
    rows = admin.export(project)
    assert [{"id": row["id"], "data": row["data"]} for row in rows] == ITEMS
    assert [row["origin"] for row in rows] == ["person"] * 20 + ["model"] * 40
    assert sum(row["prediction"] == TRUTH[row["id"]] for row in rows[20:]) >= 36


def test_history_and_a_confidence_cutoff(admin, project):
    plain = admin.export(project)
    cutoff = statistics.median(row["confidence"] for row in plain[20:]) + 0.00005
    reply = admin.get(f"{project}/export", params={"history": True, "min_confidence": cutoff})
    rows = [json.loads(line) for line in reply.iter_lines()]
    assert [(entry["user"], entry["label"]) for entry in rows[0]["history"]] == [
        ("admin", "food"),
        ("admin", "sport"),
    ]
    unsure = [row["id"] for row in plain[20:] if row["confidence"] < cutoff]
    assert unsure
    assert [row["id"] for row in rows if row["prediction"] is None] == unsure
    assert [row["id"] for row in rows if row["origin"] is None] == unsure


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_an_export_that_is_imported_again_changes_nothing(server, admin, project, tmp_path, format):
    path, before = tmp_path / f"all.{format}", admin.export(project)
    reply = admin.get(f"{project}/export", params={"format": format})
    assert reply.headers["Content-Type"] == MEDIA_TYPES[format]
    assert reply.headers["Content-Disposition"].endswith(f".{format}")
    path.write_bytes(reply.content)
    result = annotate(server, project, "import", path)
    assert "0 added, 60 already there, 0 passed over. Labels: 0 stored." in result.output
    assert admin.export(project) == before


def test_the_command_writes_what_the_api_sends(server, admin, project, tmp_path):
    assert annotate(server, project, "export", tmp_path / "a.CSV", "--history").exit_code == 0
    assert (tmp_path / "a.CSV").read_bytes() == admin.get(f"{project}/export?format=csv&history=true").content
    assert annotate(server, project, "export").stdout_bytes == admin.get(f"{project}/export").content


def test_the_command_imports_a_folder_without_a_worker(idle_server, tmp_path):
    project = idle_server.admin.project()
    for name in "sport", "Food":
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.txt").write_text(f"about {name}")
    preview = annotate(idle_server, project, "import", tmp_path, "--preview")
    assert "Label 'Food': 1" in preview.output
    assert idle_server.admin.export(project) == []
    assert annotate(idle_server, project, "import", tmp_path, "--label-column", "folder").exit_code == 0
    labels = {row["id"]: row["label"] for row in idle_server.admin.export(project)}
    assert labels == {"Food/1.txt": "food", "sport/1.txt": "sport"}


def test_the_commands_name_what_is_wrong(server, project, tmp_path):
    (empty := tmp_path / "empty.csv").touch()
    for name, arguments, cause in [
        (project, ["import", empty], "The file is empty"),
        (project, ["import", empty, "--kind", "text"], "COLUMN=KIND"),
        (project, ["export", tmp_path / "a.pdf"], "--format"),
        (project, ["export", tmp_path / "no" / "a.csv"], "can't be written"),
        (project, ["export", "--data-dir", tmp_path], "No server has run"),
        ("other", ["export"], "Name one of the projects"),
    ]:
        result = annotate(server, name, *arguments)
        assert result.exit_code != 0
        assert cause in result.output
