"""An annotator's journeys."""

import string

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Desk, actions, confirm, history, labels, name_of, press, saving
from tests.running import texts, wait_for

pytestmark = pytest.mark.browser
ITEMS, TRUTH = texts(60)


def test_from_the_printed_link_to_a_model(admin, browse):
    project = admin.project(ITEMS, guidelines="Go by the topic.")
    page = browse()
    page.goto(f"{admin.url}/#token={admin.token}&project={name_of(project)}")
    desk = Desk(page)
    expect(page.get_by_role("region", name="Guidelines")).to_contain_text("Go by the topic.")
    assert admin.token not in page.url
    assert page.evaluate("document.cookie") == ""
    given = desk.label(25, TRUTH)
    saving(page)
    assert labels(admin, project) == given
    expect(page.locator(".tally")).to_contain_text("25 of 60 labeled")
    expect(page.locator(".tally")).to_contain_text("learned from 25 labels")
    assert history(admin, project, next(iter(given)))[0]["seconds"] > 0


def test_skip_flag_undo_and_correct(quiet, browse):
    project = quiet.project(ITEMS)
    page = browse(quiet.user(), f"{project}/label")
    desk = Desk(page)
    skipped = desk.press("ArrowRight")
    flagged = desk.press("!")
    page.get_by_label("Comment").press_sequentially("1 or 2?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert desk.press("1") == flagged
    undone = desk.press("1")
    desk.press("ArrowLeft")
    assert desk.press("2") == undone
    saving(page)

    page.reload()
    waiting = desk.item
    page.locator(".recent li button").nth(1).click()
    desk.shows("Correcting")
    assert desk.press("2") == flagged
    assert desk.press("Control+z") == waiting
    saving(page)
    assert actions(quiet, project, skipped) == ["skip"]
    assert actions(quiet, project, undone) == ["sport", "undo", "food"]
    assert actions(quiet, project, flagged) == ["flag", "sport", "food", "undo", "sport"]
    assert history(quiet, project, flagged)[0]["comment"] == "1 or 2?"


def test_many_classes_are_found_by_typing(quiet, browse):
    classes = [f"topic_{number}" for number in range(73)] + ["discard_pile", "card_arrival", "card", "Café"]
    project = quiet.project(ITEMS, classes)
    quiet.ok("POST", f"{project}/classes", name="other", description="Nothing else fits")
    page = browse(quiet.user(), f"{project}/label")
    desk, expected = Desk(page), {}
    first = desk.press("Enter")
    assert desk.item == first
    for typed, more, label in [
        ("arr ca", [], "card_arrival"),
        ("card", [], "card"),
        ("card", ["ArrowDown", "ArrowDown"], "discard_pile"),
        ("CAFE", [], "Café"),
        ("else", [], "other"),
        ("topic 7", ["ArrowLeft"], "topic_7"),
    ]:
        expected[desk.item] = label
        page.keyboard.type(typed)
        for key in [*more, "Enter"]:
            page.keyboard.press(key)
    page.keyboard.type("zzz\n")
    expect(page.get_by_text("No class matches.")).to_be_visible()
    saving(page)
    assert labels(quiet, project) == expected


@pytest.mark.parametrize(("classes", "key", "label"), [("01", "1", "1"), (string.ascii_uppercase, "q", "Q")])
def test_a_class_named_by_one_character_has_it_as_its_key(quiet, browse, classes, key, label):
    project = quiet.project(ITEMS, classes)
    page = browse(quiet, f"{project}/label")
    item = Desk(page).press(key)
    saving(page)
    assert labels(quiet, project) == {item: label}


def test_a_held_key_or_a_double_click_labels_one_item_and_keys_can_be_off(quiet, browse):
    project = quiet.project(ITEMS)
    page = browse(quiet, f"{project}/label")
    desk = Desk(page)
    expected = {desk.item: "sport"}
    for _ in range(3):
        page.keyboard.down("1")
    page.keyboard.up("1")
    expected[desk.item] = "food"
    page.get_by_role("button", name="food", exact=True).evaluate(
        """(button) => [1, 2]
          .map((detail) => new MouseEvent("click", { detail }))
          .forEach((click) => button.dispatchEvent(click))"""
    )
    desk.press("?")
    page.get_by_label("Use these keys").uncheck()
    confirm(page, "Close")
    desk.press("1")
    saving(page)
    assert labels(quiet, project) == expected


def test_waiting_for_items_then_for_others_then_finished(quiet, browse):
    project = quiet.project()
    other = quiet.user()
    page = browse(quiet.user(), f"{project}/label")
    desk = Desk(page)
    desk.shows("No items yet")
    page.route("**/batches", lambda route: route.abort())
    desk.shows("No more items for now")  # so no earlier request is still out, to take the new items
    quiet.ok("POST", f"{project}/items", items=ITEMS[:4])
    held = other.batch(project, 2)
    page.unroute("**/batches")
    desk.label(1, TRUTH)
    desk.press("ArrowRight")
    desk.shows("Others hold the rest")
    expect(page.locator(".tally")).to_contain_text("The model is learning")
    other.label(project, held, TRUTH)
    desk.shows("Finished")
    desk.shows("1 skipped item")


def test_enter_accepts_a_suggestion_and_does_nothing_without_one(admin, browse):
    items, truth = texts(200)
    project = admin.project(items, suggestions=True)
    admin.label(project, admin.batch(project, 20), truth)
    admin.settle(project)
    page = browse(admin.user(), f"{project}/label")
    desk, accepted, blind = Desk(page), {}, []
    while not (accepted and blind):
        item, marked = desk.item, page.locator(".choice:has(.mark) bdi").all_inner_texts()
        desk.press("Enter")
        if marked:
            accepted[item] = marked[0]
        else:
            assert desk.press("ArrowRight") == item
            blind.append(item)
    saving(page)
    assert accepted.items() <= labels(admin, project).items()


def test_text_keeps_its_direction_and_a_row_reads_as_fields(quiet, browse):
    data = {"age": 41, "note": "مرحبا بالعالم\nsecond line " + "x" * 900, "zip": "007", "job": None}
    project = quiet.project([{"id": "row", "data": data}])
    page = browse(quiet, f"{project}/label", viewport={"width": 360, "height": 700}, has_touch=True)
    sheet = Desk(page).sheet
    expect(sheet.get_by_role("term")).to_have_text(["age", "zip", "job"])
    expect(sheet.get_by_role("definition")).to_have_text(["41", "007", "–"])
    assert sheet.evaluate("(sheet) => sheet.scrollWidth <= sheet.clientWidth")
    gaps_on_the_right = sheet.locator(".text").evaluate(
        """(text) => [0, 14].map((at) => {
          const letter = new Range();
          letter.setStart(text.firstChild, at);
          letter.setEnd(text.firstChild, at + 1);
          return text.getBoundingClientRect().right - letter.getBoundingClientRect().right;
        })"""
    )
    assert gaps_on_the_right[0] < 2 < 200 < gaps_on_the_right[1]
    page.keyboard.press("PageDown")
    assert sheet.evaluate("(sheet) => sheet.scrollTop") > 100
    page.get_by_role("button", name="food", exact=True).tap()
    assert wait_for(lambda: labels(quiet, project)) == {"row": "food"}


def test_signing_in_and_out(quiet, browse):
    user, project = quiet.user(), quiet.project(ITEMS)
    page = browse()
    page.goto(f"{quiet.url}/#token=wrong&project={name_of(project)}")
    expect(page.get_by_role("main")).to_contain_text("not valid")
    page.get_by_label("Sign-in link or token").fill(f"{quiet.url}/#token={user.token}")
    press(page, "Sign in")
    Desk(page).shows("Item")
    page.goto(f"{quiet.url}/#{project}/settings")
    expect(page.get_by_role("heading", level=1)).to_have_text("There is no such page")
    press(page, f"Account of {user.name}")
    press(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    assert page.request.get(f"{quiet.url}/api/v1/session").status == 401
