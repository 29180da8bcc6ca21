import os
import shutil

import pytest

from tests.standins.postgres import PG_CTL, Postgres
from tests.standins.service import Service

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture
def postgres():
    if PG_CTL is None:
        pytest.skip("needs PostgreSQL: apt install postgresql")
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def workers(postgres, service, tmp_path):
    """Two, not yet started, on one database and one data folder."""
    other = Service(tmp_path, dict(os.environ))
    other.log = tmp_path / "other.log"
    url = postgres.database()
    for worker in (service, other):
        worker.environment["WARDMOTE_DATABASE_URL"] = url
    yield service, other
    other.kill()


@pytest.fixture
def browser():
    """A page, with every address that it has asked for in `visited`."""
    if CHROMIUM is None:
        pytest.skip("needs Chromium: apt install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1100, "height": 720})
        page.visited = []
        page.on("request", lambda request: page.visited.append(request.url))
        yield page
