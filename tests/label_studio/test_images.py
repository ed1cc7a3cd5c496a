import httpx
import pytest
from playwright.sync_api import expect

from annotate_server.predicting.inputs.image_cells import reference
from tests.images.drawing import SVG, items, png, url
from tests.label_studio.conftest import Linked
from tests.label_studio.real import EMAIL, PASSWORD, TOKEN
from tests.label_studio.shapes import config
from tests.running import wait_for

PHOTO = '<Image name="text" value="$photo"/>'


def get(address):
    return httpx.get(address, trust_env=False, verify=False)


def test_our_images_go_as_signed_links_that_end_with_the_connection(idle_server, stand_in):
    admin = idle_server.admin
    project = admin.project([{"id": each["id"], "data": {**each["data"], "v": [1, 2]}} for each in items(2)])
    link = Linked(idle_server, stand_in, url=stand_in.url, project=project.rpartition("/")[2])
    link.sync()
    assert '<Image name="text" value="$photo"' in stand_in.project["label_config"]
    first, second = (task["data"] for task in stand_in.tasks.values())
    assert set(first) == {"annotate_id", "photo"}
    reply = get(first["photo"])
    assert (reply.headers["Content-Type"], reply.headers["Access-Control-Allow-Origin"]) == ("image/png", "*")
    assert get(first["photo"][:-32] + second["photo"][-32:]).status_code == 404

    stand_in.annotate(1, "food")
    link.sync()
    assert (link.labels(), len(admin.export(project))) == ({"i0": "food"}, 2)
    admin.ok("DELETE", f"{project}/label-studio")
    assert get(first["photo"]).status_code == 404


def test_images_inside_tasks_are_taken_and_others_are_counted(connect, stand_in):
    stand_in.project["label_config"] = config(shown=PHOTO)
    another_projects = f"{stand_in.url}/api/v1/label-studio/images/9/{'0' * 32}/{reference(png(1))[6:]}"
    for photo in url(png(0)), url(SVG), f"{stand_in.url}/data/upload/1.png", another_projects:
        stand_in.add({"photo": photo})
    link = connect()
    state = link.sync()
    assert [row["data"] for row in link.admin.export(link.path)] == [{"photo": reference(png(0))}]
    assert "can't be read here: 3 tasks" in str(state["notes"])


def test_addresses_alone_are_refused_with_the_remedy(connect, stand_in):
    stand_in.project["label_config"] = config(shown=PHOTO)
    stand_in.add({"photo": f"{stand_in.url}/data/upload/1.png"})
    with pytest.raises(AssertionError, match=r"422 .*never fetches an address.*Import the images here"):
        connect()
    assert "upload" not in str(stand_in.calls)


@pytest.mark.label_studio
@pytest.mark.browser
def test_label_studio_loads_and_labels_our_images(server, studio, chromium):
    project = server.admin.project(items(4))
    asked = {"url": studio.url, "token": TOKEN, "project": project.rpartition("/")[2]}
    server.admin.ok("POST", "/label-studio/links", **asked)
    state = wait_for(
        lambda: (found := server.admin.ok("GET", f"{project}/label-studio"))["tasks"] == 4 and found
    )
    task = studio.admin.next_task(state["studio_project"])
    with chromium.new_context() as context:
        context.route(lambda to: not to.startswith((studio.url, server.url)), lambda route: route.abort())
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.goto(f"{studio.url}/user/login/")
        page.fill("#email", EMAIL)
        page.fill("#password", PASSWORD)
        page.click("button[type=submit]")
        page.wait_for_url(lambda to: "login" not in to, wait_until="commit")
        page.goto(f"{studio.url}/projects/{state['studio_project']}/data?task={task['id']}")
        expect(page.locator(".lsf-editor img[alt=image]").first).to_have_js_property(
            "naturalWidth", 48, timeout=120_000
        )
    studio.admin.submit(task["id"], "food")
    labeled = wait_for(lambda: [row["id"] for row in server.admin.export(project) if row["label"]])
    assert labeled == [task["data"]["annotate_id"]]
