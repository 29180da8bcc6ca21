"""Wardmote as users get it, and on real inference."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests
import yaml

from bot.settings import Settings
from tests import demo
from tests.debate import script
from tests.standins.loopback import free_port, until

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def from_a_wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT)
    return next((folder / "dist").glob("*.whl"))


def from_git(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_it_runs_when_installed_outside_the_checkout_beside_a_users_own_bot_package(claude, tmp_path, source):
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", source(tmp_path))
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/__init__.py").write_text("raise SystemExit('the wrong package')")
    script.full(claude)
    assert "**Recommendation:**" in run("venv/bin/wardmote", "debate", script.QUESTION)
    without_extra = subprocess.run(
        ["venv/bin/wardmote", "debate", "x", "--model", "local"], capture_output=True, text=True
    )
    assert without_extra.returncode == 2
    assert "needs the `local` extra" in without_extra.stderr


def test_the_demo_debates_on_the_embedded_model():
    marker, comment = demo.demo(demo.QUESTION, demo.MODEL)
    assert marker.status == "done", comment
    assert "**Recommendation:**" in comment or "**Already settled:**" in comment
    assert "<!--" not in comment
    assert "**B3**" in comment or "**A3**" in comment


def test_a_vote_finishes_on_the_embedded_model():
    question = "Which of these is a relational database: Redis, PostgreSQL or Kafka?"
    command = [Path(sys.executable).with_name("wardmote"), "consensus", question, "--json", "--model", demo.MODEL]
    outcome = json.loads(run(*command))
    assert outcome["status"] == "done"
    assert 3 <= sum(len(row["votes"]) for row in outcome["result"]["tally"]) <= 5


def test_a_model_that_cannot_be_loaded_is_a_clear_error_and_only_json_is_printed(tmp_path):
    command = [Path(sys.executable).with_name("wardmote"), "debate", "x", "--json", "--model", f"local:{tmp_path}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "is not a model folder" in json.loads(result.stdout)["error"]


def test_the_dockerfiles_own_steps_install_a_service_that_offers_its_set_up_page(tmp_path):
    """No container engine is needed: its first stage runs in a folder, and its command on what that installs."""
    steps = (ROOT / "Dockerfile").read_text().replace("\\\n", "").replace("/opt/wardmote", str(tmp_path / "opt"))
    (source := tmp_path / "source").mkdir()
    for copied in re.findall(r"(?m)^COPY (?!--from)(.+) \S+$", steps):
        assert all(f"!{name}\n" in (ROOT / ".dockerignore").read_text() for name in copied.split())
        run("cp", "-r", *copied.split(), source, cwd=ROOT)
    run("sh", "-c", re.search(r"(?m)^RUN python(.+)", steps).expand(rf"{sys.executable}\1"), cwd=source)
    shutil.rmtree(source)
    port = str(free_port())
    local = steps.replace("8000", port).replace("0.0.0.0", "127.0.0.1")
    probe, command = map(json.loads, re.findall(r"(?m)CMD (\[.*)", local))
    environment = {"PATH": str(tmp_path / "opt/bin"), "WARDMOTE_HOME": str(tmp_path / "data")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as service:
        try:
            link = next(line.strip() for line in service.stderr if "/setup?token=" in line)
            until(lambda: subprocess.run(probe, env=environment, capture_output=True).returncode == 0)
            form = {"address": "https://bot.example", "name": "Bot"}
            assert "Checks: write" in requests.get(link, form, timeout=10).text
        finally:
            service.kill()
    run("opt/bin/python", "-c", "import psycopg; assert psycopg.pq.__impl__ == 'binary'")
    compose = yaml.safe_load((ROOT / "compose.yml").read_text())["services"]["wardmote"]
    assert int(compose["stop_grace_period"].removesuffix("s")) > Settings().drain_seconds
    assert re.search(r"(?m)^USER [1-9]\d+$", steps)
