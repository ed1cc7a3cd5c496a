"""The journeys of a team: overlap and gold, review, setting labels aside, and tokens."""

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Desk, actions, card, confirm, labels, press, saving, visit
from tests.running import Client, texts, wait_for
from tests.teams.crowds import checked_for_slips, decide, figures, queue, send

pytestmark = [pytest.mark.browser, pytest.mark.teams]


def test_a_reviewer_settles_each_case_with_one_key(quiet, browse):
    project, one, other = quiet.project(texts(6)[0]), quiet.user(), quiet.user()
    for item in ("t0", "t1", "t2", "t3"):
        send(one, project, item, "sport")
        send(other, project, item, "food")
    send(one, project, "t5", action="flag", comment="<b>Cut off</b>")
    page = browse(quiet.user("reviewer"), f"{project}/review")
    desk = Desk(page)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Label", "Review", "Team"])
    expect(card(page, "Opinions")).to_contain_text("<b>Cut off</b>")
    assert desk.press("!") == "t5"
    expect(card(page, "Opinions").get_by_role("listitem")).to_have_text(
        [f"{one.name}sport", f"{other.name}food"]
    )
    keys = ["2", "ArrowLeft", "1", "Enter", "ArrowRight", "*", "2"]
    assert [desk.press(key) for key in keys] == ["t0", "t1", "t0", "t1", "t2", "t3", "t3"]
    desk.shows("Nothing more to review")
    saving(page)
    assert list(queue(quiet, project)) == ["t2"]
    press(page, "Show what you left for later")
    expect(desk.id).to_have_text("t2")
    assert labels(quiet, project) == {"t0": "sport", "t1": "food", "t2": "food", "t3": "food"}
    page.get_by_label("Show").select_option("gold")
    expect(desk.id).to_have_text("t3")

    page.route("**/reviews", lambda route: route.abort())
    desk.press("1")
    saving(page, "1 not sent")
    page.unroute("**/reviews")
    page.reload()
    saving(page)
    assert labels(quiet, project)["t3"] == "sport"


def test_on_a_phone_the_opinions_are_in_sight_and_their_classes_come_first(quiet, browse):
    project = quiet.project(texts(2)[0], [f"class {number}" for number in range(40)])
    for label in ("class 38", "class 39"):
        send(quiet.user(), project, "t0", label)
    page = browse(quiet, f"{project}/review", viewport={"width": 360, "height": 700})
    expect(page.get_by_role("region", name="Opinions")).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("button", name="Help")).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".tally")).to_contain_text("Ties: 1")
    current, rival = page.locator(".choice bdi").all_inner_texts()[:2]
    assert {current, rival} == {"class 38", "class 39"}
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    saving(page)
    assert labels(quiet, project) == {"t0": rival}


def test_an_admin_finds_wrong_labels_and_sets_their_annotator_aside(admin, browse):
    (new, truth), careful, careless = texts(80), admin.user(), admin.user()
    project = admin.project(new, random_share=0)
    careful.label(project, list(truth)[2:], truth)
    careless.label(project, ["t0", "t1"], {"t0": "food", "t1": "sport"})
    page = browse(admin, f"{project}/review")
    press(page, "Look for wrong labels")
    desk = Desk(page)
    desk.shows("May be wrong")
    expect(card(page, "Opinions")).to_contain_text(f"The model{truth[desk.item]}")
    corrected = desk.label(1, truth)
    saving(page)
    visit(page, "Team")
    press(page, f"Set aside {careless.name}")
    confirm(page, "Set aside")
    wait_for(
        lambda: {item: label for item, label in labels(admin, project).items() if item < "t10"} == corrected
    )
    press(page, f"Bring back {careless.name}")
    wait_for(lambda: len(labels(admin, project)) == 80)


def test_overlap_and_gold_are_set_up_labeled_and_reported(quiet, browse):
    new, truth = texts(6)
    project, first, second = quiet.project(new, batch_size=4), quiet.user(), quiet.user()
    page = browse(quiet, f"{project}/team")
    page.get_by_label("Labels per item").fill("2")
    page.get_by_label("Gold in a batch").fill("50")
    press(page, "Save")
    expect(page.locator(".toast")).to_have_text("The settings are saved.")
    page.goto(f"{quiet.url}/#{project}/review?item=t0")
    page.get_by_label("Make it a gold item").check()
    page.get_by_role("button", name="sport").click()
    wait_for(lambda: queue(quiet, project, "gold"))
    first.label(project, list(truth)[1:], truth)
    decide(quiet, project, "t5", "food")

    labeling = browse(second, f"{project}/label")
    assert Desk(labeling).label(5, truth).keys() == {"t0", "t1", "t2", "t3", "t4"}
    saving(labeling)
    assert figures(quiet, project)[second.name]["median_seconds"] is not None
    visit(page, "Team")
    expect(card(page, "Agreement")).to_contain_text("alpha1.00")
    expect(card(page, "Annotators").get_by_role("row", name=second.name)).to_contain_text("100% of 1")
    expect(card(page, "By pair")).to_contain_text(first.name)


def test_an_admin_makes_a_reviewer_and_rotates_and_revokes_their_token(quiet, browse):
    user = quiet.user()
    page = browse(quiet, "/people")
    press(page, f"Change role of {user.name}")
    page.get_by_label("New role").select_option("reviewer")
    confirm(page, "Change")
    visit(page, "Tokens")
    press(page, f"Rotate the API token of {user.name}")
    press(page.get_by_role("dialog"), "Rotate")
    new = Client(quiet.url, page.get_by_role("textbox", name="Token", exact=True).input_value())
    expect(page.get_by_role("dialog")).to_have_count(1)
    confirm(page, "Close")
    assert (user.get("/session").status_code, new.ok("GET", "/session")["role"]) == (401, "reviewer")
    press(page, f"Revoke the API token of {user.name}")
    confirm(page, "Revoke")
    assert new.get("/session").status_code == 401


def test_a_correction_can_still_turn_a_label_into_a_skip(quiet, browse):
    project = quiet.project(texts(6)[0])
    page = browse(quiet.user(), f"{project}/label")
    item = Desk(page).press("1")
    page.locator(".recent button").click()
    assert Desk(page).press("ArrowRight") == item
    wait_for(lambda: actions(quiet, project, item) == ["sport", "skip"])


def test_labels_that_are_probably_right_come_only_on_request(idle_server, quiet, browse):
    project, _ = checked_for_slips(idle_server)
    rest = queue(quiet, project, "unlikely")
    page = browse(quiet, f"{project}/review")
    expect(page.locator(".tally")).to_have_text(f"May be wrong: {len(queue(quiet, project))}")
    page.get_by_role("link", name=f"{len(rest)} other labels").click()
    Desk(page).shows("Probably right")
    assert Desk(page).item == next(iter(rest))
