import pytest


@pytest.fixture
def admin(idle_server):
    return idle_server.admin
