import pytest

from tests.browser.chromium import browse, chromium  # noqa: F401
from tests.running import texts


@pytest.fixture
def quiet(idle_server):
    """The admin of a server on which nothing is learned, for journeys that need no model."""
    return idle_server.admin


@pytest.fixture(scope="package")
def trained(server):
    """The path of a project with three model versions and estimates. Tests leave its labels alone."""
    admin, (items, truth) = server.admin, texts(300)
    project = admin.project(
        items, model="auto", random_share=0.4, suggestions=True, guidelines="Go by the topic."
    )
    for size in (40, 40, 70):
        admin.label(project, admin.batch(project, size), truth)
        admin.settle(project)
    return project
