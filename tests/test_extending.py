"""The examples of `docs/extending.md`, added to a copy of the package as that page says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.registry import COMMANDS

ROOT = Path(__file__).parents[1]
ENTRIES = {
    "bot/registry.py": (
        "COMMANDS: tuple[Command[Any], ...] = (",
        "from bot.commands.shorten import SHORTEN",
        "SHORTEN",
    ),
    "bot/domain/providers.py": ("PROVIDERS = (", "", 'Provider("echo", "NAME")'),
    "bot/analysis/languages/__init__.py": ("LANGUAGES = (", "from bot.analysis.languages import lua", "lua.LUA"),
}
LUA_TEST = "function test_total()\n  lu.assertEquals(total(1, 2), 3)\nend\n"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Return a function that runs a program on the extended copy, and gives its output."""
    copy = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "bot", copy / "bot")
    page = (ROOT / "docs/extending.md").read_text()
    for path, code in re.findall(r"(?ms)^`(bot/\S+\.py)`[^\n]*:\n\n```python\n(.*?)```", page):
        (copy / path).parent.mkdir(exist_ok=True)
        (copy / path).write_text(code)
    for path, (start, imported, entry) in ENTRIES.items():
        (copy / path).write_text((copy / path).read_text().replace(start, f"{imported}\n{start}{entry}, "))

    def run(program, *arguments):
        command, environment = [sys.executable, "-c", program, *arguments], os.environ | {"PYTHONPATH": str(copy)}
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout

    return run


def test_the_new_command_runs_in_a_terminal_on_the_new_provider(python):
    printed = python("from bot.entrances.cli import main; main()", "shorten", "Long.", "--model", "echo:a", "--json")
    assert json.loads(printed)["result"] == {"sentence": "It is short."}


def test_the_workflow_starts_for_the_new_command(python):
    program = """
from bot.config import Verify
from bot.entrances.init import rendered
print(rendered(None, [], Verify())[".github/workflows/wardmote.yml"])
"""
    assert "contains(github.event.comment.body, '/sho')" in python(program)


def test_every_command_that_answers_an_issues_event_in_the_main_workflow_says_when():
    answering = [command for command in COMMANDS if command.on_issue and command.lane in ("in-turn", "at-once")]
    assert answering
    assert [command.name for command in answering if not command.workflow_if] == []


def test_the_check_reads_the_new_language(python):
    program = """
import sys
from bot.commands.done import inspect
from bot.config import Done
from bot.domain import Change
test, source = "test_cart.lua", "cart.lua"
found = inspect(
    [
        Change(path=test, old_path=test, before=sys.argv[1], after=sys.argv[2]),
        Change(path=source, old_path=source, before="return 1", after="return 2"),
    ],
    Done(),
)
print(found.needs_red, *found.faults)
"""
    printed = python(program, LUA_TEST, LUA_TEST.replace("  lu.", "  lu.skip('later')\n  lu."))
    assert printed == "True `test_total` is skipped by `lu.skip('later')`. (`test_cart.lua`)\n"
