import gc
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from bot.services.durable import steps
from tests.standins.github import GitHub, openapi
from tests.standins.messages import KEY, Messages
from tests.standins.service import AMBIENT, Service
from tests.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
settings.load_profile("seeded")
gc.set_threshold(50_000, 20, 100)  # a full collection walks all of GitHub's API description, which takes seconds


def pytest_sessionfinish():
    """Spare each worker the five full collections with which pytest ends."""
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A start of the service, a run in the sandbox and a whole check take seconds, so they have their own targets."""
    for item in items:
        if any(map(item.get_closest_marker, ("slow", "workflows", "app"))):
            continue
        if "service" in item.fixturenames:
            item.add_marker(pytest.mark.app)
        elif "sandbox" in item.fixturenames:
            item.add_marker(pytest.mark.sandbox)
        elif item.path.name.startswith("test_check_") and "gate" in item.fixturenames:
            item.add_marker(pytest.mark.check)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    item.has_failed = getattr(item, "has_failed", False) or report.failed
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skipped test: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path):
    """No test sees the credentials, the home folder or the checkout of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(AMBIENT):
            monkeypatch.delenv(name)
    # These need the caches and settings of pip and the model hub.
    if not any(map(request.node.get_closest_marker, ("slow", "workflows"))):
        monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WARDMOTE_RETRY_SECONDS", "0.001")
    monkeypatch.setenv("WARDMOTE_OUTAGE_MINUTES", "0")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def steps_declare_their_names(monkeypatch):
    """A step of Wardmote's that went by its function's name would strand its runs when that is renamed."""
    unnamed, name_of = set(), steps.name_of

    def noting(function):
        if function.__module__.startswith("bot.") and not hasattr(function, "step_name"):
            unnamed.add(f"{function.__module__}.{function.__qualname__}")
        return name_of(function)

    monkeypatch.setattr(steps, "name_of", noting)
    yield
    assert {name for name in unnamed if not name.startswith("bot.legacy.")} == set()


@pytest.fixture
def github(monkeypatch):
    with GitHub() as github:
        monkeypatch.setenv("GITHUB_API_URL", github.api)
        monkeypatch.setenv("WARDMOTE_WRITE_SECONDS", "0")
        yield github
    assert github.problems == []
    assert [fault for fault in github.faults if 0 < fault.times < 50] == [], "a fault was never reached"
    if openapi.available():
        assert openapi.violations(github) == []


@pytest.fixture
def claude(monkeypatch):
    with Messages() as claude:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.origin)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield claude
    assert claude.problems == []
    assert claude.script == [], "a scripted reply was never asked for"


@pytest.fixture
def world(request, github, claude, tmp_path):
    world = World(github, tmp_path)
    yield world
    if not request.node.has_failed:
        assert world.replies() == [], "the test never looked at a comment of the bot's"


@pytest.fixture
def sandbox(monkeypatch):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def service(world, tmp_path):
    service = Service(tmp_path, dict(os.environ))
    yield service
    service.kill()
