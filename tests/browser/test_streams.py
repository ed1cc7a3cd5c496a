"""The dashboard warns of drift, and an item can be withdrawn from its dialog."""

import pytest
from playwright.sync_api import expect

from tests.running import texts

pytestmark = pytest.mark.browser


def test_drift_and_a_withdrawal(admin, browse):
    items, truth = texts(100)
    project = admin.project(items)
    admin.label(project, admin.batch(project, 30), truth)
    admin.settle(project)
    page = browse(admin, f"{project}/dashboard")
    admin.ok("POST", f"{project}/items", items=texts(100, ("money",), start=100)[0])
    expect(page.get_by_text("The newest 100 items differ from the earlier ones")).to_be_visible()

    page.get_by_role("link", name="Items", exact=True).click()
    page.locator("button.opener").first.click()
    page.get_by_role("button", name="Withdraw from the pool").click()
    expect(page.get_by_role("table").get_by_text("Withdrawn")).to_be_visible()
    assert admin.ok("GET", project)["counts"]["items"] == 199
