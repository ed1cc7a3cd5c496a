import pytest
from playwright.sync_api import expect

from tests.running import texts


@pytest.mark.browser
def test_one_form_connects_and_the_dashboard_shows_the_link(admin, stand_in, browse):
    stand_in.fill(texts(12)[0])
    page = browse(admin, "/label-studio")
    page.get_by_label("Address", exact=True).fill(f"{stand_in.url}/projects/7/data")
    page.get_by_label("Token").fill("mistyped")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("Label Studio refused the token")).to_be_visible()
    page.get_by_label("Token").fill(stand_in.token)
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("which has 12 tasks")).to_be_visible()

    stand_in.interfere = lambda *_: (500, {}, {})
    page.get_by_role("button", name="Sync now").click()
    page.get_by_role("link", name="Dashboard").click()
    expect(page.get_by_role("link", name="Manage")).to_be_visible()
    expect(page.get_by_text("failed with status 500")).to_be_visible()
    stand_in.interfere = lambda *_: None
    page.get_by_role("link", name="Manage").click()
    page.get_by_role("button", name="Disconnect").click()
    page.get_by_role("dialog").get_by_role("button", name="Disconnect").click()
    expect(page.get_by_role("button", name="Connect", exact=True)).to_be_visible()
    assert stand_in.project["sampling"] == "Sequential sampling"
