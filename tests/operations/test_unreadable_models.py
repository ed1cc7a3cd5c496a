"""A model that can't be read is reported with its cause, is kept, and comes back once the cause has ended."""

import pytest
from playwright.sync_api import expect

from annotate_server.labeling.projects import catalog
from annotate_server.labeling.training import model_files
from tests import stored
from tests.running import texts

ITEMS, TRUTH = texts(60)
ASKED = {"items": [{"data": {"text": "soup for the coach"}}]}


class Pinned:
    """A project whose first version is pinned, and has not been read by the web server yet."""

    def __init__(self, server):
        self.admin, self.path = server.admin, server.admin.project(ITEMS)
        self.label(0, 10)
        self.admin.ok("PUT", f"{self.path}/models/pinned", version=1)
        self.label(10, 12)
        self.folder = server.services.folder(catalog.named(server.services, self.path.rpartition("/")[2]))
        self.file, self.content = self.folder.model(1), self.folder.model(1).read_bytes()

    def label(self, start, stop):
        self.admin.label(self.path, list(TRUTH)[start:stop], TRUTH)
        return self.admin.settle(self.path)["learning"]

    def damage(self):
        self.file.write_bytes(self.content[:-100])
        return self.admin.post(f"{self.path}/predictions", json=ASKED)

    def models(self):
        return self.admin.ok("GET", f"{self.path}/models")


@pytest.fixture
def pinned(server):
    return Pinned(server)


def test_a_damaged_pin_is_reported_kept_and_restored(pinned):
    admin, path, reply = pinned.admin, pinned.path, pinned.damage()
    assert (reply.status_code, "damaged" in reply.json()["message"]) == (503, True)
    for at in range(12, 13 + model_files.NEWEST_KEPT):
        error = pinned.label(at, at + 1)["error"]
    assert "pinned model version 1" in error and "damaged" in error
    assert [each["message"] for each in admin.ok("GET", f"{path}/health")["failures"]] == [error]
    now = pinned.models()
    assert (now["pinned"], now["lost_pin"], now["versions"][-1]["available"]) == (None, 1, False)
    assert admin.ok("POST", f"{path}/predictions", **ASKED)["predictions"]
    assert "damaged" in admin.put(f"{path}/models/pinned", json={"version": 1}).json()["message"]
    assert pinned.file.read_bytes() == pinned.content[:-100]

    admin.ok("POST", f"{path}/retries")
    assert pinned.models()["lost_pin"] == 1
    pinned.file.write_bytes(pinned.content)
    admin.ok("POST", f"{path}/retries")
    now = pinned.models()
    assert (now["pinned"], now["lost_pin"], now["versions"][-1]["error"]) == (1, None, None)
    assert admin.settle(path)["learning"]["error"] is None


def test_the_pages_tell_of_a_lost_pin_until_it_is_given_up(pinned, browse):
    pinned.damage()
    page = browse(pinned.admin, f"{pinned.path}/dashboard")
    expect(page.get_by_role("alert").filter(has_text="pinned model version 1")).to_contain_text("damaged")
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_role("row").filter(has_text="damaged")).to_have_count(1)
    page.get_by_role("button", name="Unpin").click()
    expect(page.get_by_text("can't be read. Until")).to_have_count(0)
    pinned.file.write_bytes(pinned.content)
    pinned.admin.ok("POST", f"{pinned.path}/retries")
    assert (pinned.models()["pinned"], pinned.models()["versions"][-1]["available"]) == (None, True)


@pytest.mark.slow
def test_pickles_are_converted_once_and_one_that_cannot_be_is_kept(own_server, annotate, tmp_path):
    server = own_server(database_url=None)
    data = stored.unpack(stored.FORMATS[0], server.settings.data_dir)
    before, broken = set(data.glob("projects/*/models/*.bin")), next(data.glob("projects/*/models/2.bin"))
    broken.write_bytes(content := broken.read_bytes()[:-1])
    admin = server.start().admin
    assert list(data.glob("projects/*/models/*.bin")) == [broken]
    assert all(each.with_suffix(".npz").exists() for each in before - {broken})
    errors = [
        each["error"] for each in admin.ok("GET", "/projects/topics/models")["versions"] if each["error"]
    ]
    assert errors == ["The model's file is damaged (ValueError: it does not match its checksum)."]
    annotate("backup", tmp_path / "b.zip", data_dir=data)
    annotate("restore", tmp_path / "b.zip", data_dir=tmp_path / "copy")
    assert [each.read_bytes() for each in tmp_path.glob("copy/projects/*/models/*.bin")] == [content]
