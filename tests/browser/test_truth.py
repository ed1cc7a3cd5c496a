"""The labeling page shows what the server holds, also after a reload and after changes from elsewhere."""

import base64
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.pages import PHONE, Desk, actions, labels, name_of, press, saving
from tests.running import texts
from tests.teams.crowds import decide

pytestmark = pytest.mark.browser
ITEMS, TRUTH = texts(60)


def heading(page):
    return page.get_by_role("heading", level=1)


def path_of(admin, user):
    return next(
        f"/users/{each['id']}" for each in admin.ok("GET", "/users")["users"] if each["name"] == user.name
    )


def make_anew(admin, project):
    admin.ok("DELETE", f"{project}?confirm={name_of(project)}")
    admin.project([{**item, "data": {"text": "Another row"}} for item in ITEMS], name=name_of(project))


@pytest.mark.parametrize("view", ["label", "review?item=t9"])
def test_nothing_lands_in_a_new_project_of_the_same_name_and_nothing_is_lost(quiet, browse, view):
    project = quiet.project(ITEMS)
    page = browse(quiet.user("reviewer"), f"{project}/{view}")
    desk = Desk(page)
    desk.shows("Item")
    page.context.set_offline(True)
    make_anew(quiet, project)
    item = desk.press("1")
    page.context.set_offline(False)
    saving(page, "1 refused")
    expect(heading(page)).to_have_text("This project is gone")
    assert not labels(quiet, project)
    press(page, "Open the new project")
    desk.shows("Another row")
    assert desk.press("2") == item
    with page.expect_response(lambda reply: reply.status == 409):
        press(page, "See why")
        expect(page.get_by_role("dialog")).to_contain_text("is gone")
        press(page, "Send again")
    saving(page, "1 refused")
    assert labels(quiet, project) == {item: "food"}


def test_a_second_device_goes_on_with_new_items(quiet, browse):
    project, user = quiet.project(ITEMS), quiet.user()
    second = Desk(browse(user, f"{project}/label"))
    stale = second.item
    second.page.context.set_offline(True)
    first = Desk(browse(user, f"{project}/label"))
    expected = first.label(4, TRUTH)
    saving(first.page)
    assert second.press("ArrowRight") == stale in expected
    second.page.context.set_offline(False)
    saving(second.page, "1 refused")
    expect(second.page.locator(".recent li")).to_have_count(4)
    more = second.label(3, TRUTH)
    assert not more.keys() & expected.keys()
    # The first device was only left open.
    expect(first.page.locator(".recent li")).to_have_count(7)
    assert first.item not in more
    assert labels(quiet, project) == expected | more


def test_undo_goes_the_same_way_with_a_reload_before_each_step(quiet, browse):
    project = quiet.project(ITEMS)
    page = browse(quiet.user(), f"{project}/label")
    desk = Desk(page)
    one, two = desk.press("1"), desk.press("1")
    for place, key in [(1, "2"), (0, "1"), (0, "ArrowRight")]:
        page.locator(".recent li button").nth(place).focus()
        page.keyboard.press("Enter")
        assert desk.press(key) == one
    for left in [("sport", "sport"), ("food", "sport"), ("sport", "sport"), ("sport",), ()]:
        saving(page)
        page.reload()
        desk.press("ArrowLeft")
        saving(page)
        assert labels(quiet, project) == dict(zip((one, two), left, strict=False))


def test_the_count_of_skips_is_exact_where_gold_blurs_the_others(quiet, browse):
    project = quiet.project(ITEMS[:29])
    decide(quiet, project, "t0", "sport", gold=True)
    user = quiet.user()
    user.label(project, list(TRUTH)[:27], TRUTH)
    desk = Desk(browse(user, f"{project}/label"))
    desk.press("ArrowRight")
    desk.press("1")
    desk.shows("apart from 1 skipped item.")


def test_one_can_go_through_ones_skips(quiet, browse):
    project = quiet.project(ITEMS)
    page = browse(quiet.user(), f"{project}/label")
    desk = Desk(page)
    skipped = [desk.press("ArrowRight") for _ in range(3)]
    desk.label(30, TRUTH)
    waiting = desk.item
    press(page, "Go through 3 skipped items")
    desk.shows("Skipped, 2 more")
    keys = ["1", "ArrowLeft", "2", "ArrowRight", "1"]
    assert [desk.press(key) for key in keys] == [skipped[at] for at in (0, 1, 0, 1, 2)]
    assert desk.item == waiting
    expect(page.get_by_role("button", name="Go through 1 skipped item")).to_be_visible()
    assert [actions(quiet, project, item)[-1] for item in skipped] == ["food", "skip", "sport"]


def test_a_removed_member_is_told(quiet, browse):
    user = quiet.user()
    project = quiet.project(ITEMS, members=[user.name])
    page = browse(user, f"{project}/label")
    Desk(page).shows("Item")
    quiet.ok("PATCH", project, members=["admin"])
    expect(heading(page)).to_have_text("Your access has ended")
    quiet.ok("PATCH", project, members=[])
    press(page, "Try again")
    Desk(page).shows("Item")


def test_a_revoked_person_is_told_and_promised_nothing(quiet, browse):
    project, user = quiet.project(ITEMS), quiet.user()
    page = browse(user, f"{project}/label")
    Desk(page).shows("Item")
    page.context.set_offline(True)
    quiet.ok("DELETE", f"{path_of(quiet, user)}/access")
    item = Desk(page).press("1")
    page.context.set_offline(False)
    expect(page.get_by_role("main")).to_contain_text("Your access has ended")
    expect(page.locator("body")).not_to_contain_text("will be sent")
    page.get_by_label("Sign-in link or token").fill(
        quiet.ok("POST", f"{path_of(quiet, user)}/invitations")["token"]
    )
    press(page, "Sign in")
    saving(page)
    assert labels(quiet, project) == {item: "sport"}


def test_a_new_role_shows_without_a_reload(quiet, browse):
    project, user = quiet.project(ITEMS), quiet.user()
    page = browse(user, f"{project}/label")
    Desk(page).shows("Item")
    quiet.ok("PATCH", path_of(quiet, user), role="reviewer")
    page.get_by_role("link", name="Review").click()
    Desk(page).shows("Nothing to review")
    quiet.ok("PATCH", path_of(quiet, user), role="annotator")
    expect(heading(page)).to_have_text("There is no such page")


def test_an_admin_who_only_looks_holds_only_the_item_on_the_screen(quiet, browse):
    project = quiet.project(ITEMS[:12])
    Desk(browse(quiet, f"{project}/label")).shows("Item")
    assert len(quiet.user().batch(project, 12)) == 11


def test_ticks_outlast_a_cancelled_correction_and_come_back_with_an_undo(quiet, browse):
    project = quiet.project(ITEMS, multi_label=True)
    page = browse(quiet.user(), f"{project}/label")
    desk, ticked = Desk(page), page.locator("[aria-pressed=true] bdi")
    for key in ("1", "Enter", "2"):
        desk.press(key)
    page.locator(".recent li button").click()
    expect(ticked).to_have_text(["sport"])
    press(page, "Cancel")
    expect(ticked).to_have_text(["food"])
    desk.press("ArrowLeft")
    expect(ticked).to_have_text(["sport"])
    desk.press("2")
    desk.press("Enter")
    expect(ticked).to_have_text(["food"])


def test_the_recent_list_keeps_its_place_and_follows_a_rename(quiet, browse):
    project, user = quiet.project(ITEMS), quiet.user()
    user.label(project, list(TRUTH)[:30], TRUTH)
    page = browse(user, f"{project}/label")
    last = page.locator(".recent li button").last
    last.click()
    Desk(page).shows("Correcting")
    expect(last).to_be_in_viewport()
    sport = quiet.ok("GET", f"{project}/classes")["classes"][0]["id"]
    quiet.ok("PATCH", f"{project}/classes/{sport}", name="games")
    expect(last.locator(".badge")).to_have_text("games")
    expect(last).to_be_in_viewport()
    expect(page.locator(".choice:has(.mark) bdi")).to_have_text("games")


@pytest.mark.parametrize(
    "screen", [PHONE, {"viewport": {"width": 1366, "height": 650}}], ids=["phone", "laptop"]
)
def test_an_image_is_seen_whole(quiet, browse, screen):
    Image.new("RGB", (600, 900), "teal").save(file := io.BytesIO(), "PNG")
    data = {"image": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"}
    project = quiet.project([{"id": "tall", "data": data}], [f"class {number}" for number in range(8)])
    sheet = Desk(browse(quiet, f"{project}/label", **screen)).sheet
    expect(sheet.get_by_role("img")).to_have_js_property("complete", True)
    assert sheet.evaluate("(sheet) => sheet.scrollHeight <= sheet.clientHeight")
    assert sheet.get_by_role("img").bounding_box()["height"] > 100
