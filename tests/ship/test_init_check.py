"""`wardmote init --check` and `doctor`, which try a project's commands in the sandbox."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from inline_snapshot import snapshot

from bot import config
from tests.ship.conftest import git
from tests.standins.usual import usual

pytestmark = [pytest.mark.sandbox, pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")]

CHECK = ("init", "--check", "--app", "--source", "acme/wardmote@v1")
RELEASED = """\
# Wardmote reads this from the default branch. Every key is optional: see docs/configuration.md in Wardmote.

# What `/ship` and `wardmote done` run. Only `setup` has the network in the sandbox.
verify:
  setup: go mod download
  typecheck: go vet ./...
  test: go test ./...

done:
  # mode: advisory # report, but never fail
  # checks: ["CI"] # what must pass; by default, all of CI
  # rules: {proof: block} # see new tests fail without the change
  # require_issue: true
  # allow_self_approval: true # if you work alone
"""
GO = {"go.mod": "module shop\n", "shop_test.go": "package shop\n"}
PYTHON = {"setup.py": "", "tests/test_shop.py": "def test_passes():\n    pass\n"}


@pytest.fixture
def project(world, tmp_path_factory, monkeypatch):
    """A function that commits a project's files, and puts programs with these scripts on PATH."""
    folder = tmp_path_factory.mktemp("programs")
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]]))

    def make(files, **programs):
        for name, script in programs.items():
            (folder / name).write_text(f"#!/bin/bash\n{script}\n")
            (folder / name).chmod(0o755)
        for path, text in files.items():
            (world.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (world.folder / path).write_text(text)
        git("init", "-q")
        git("add", *files)
        git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start")
        return world.folder / config.PATH

    return make


def commands(path):
    return config.parse(path.read_bytes()).verify.model_dump(exclude_defaults=True)


def test_it_writes_only_what_ran_and_says_why_the_rest_is_left_out(world, project):
    go = """case "$*" in
      *-short* | *-run*) ;;
      test* | vet* | build*) echo 'shop.go:1:1: undefined: price'; exit 1 ;;
      fmt*) echo >> shop_test.go ;;
    esac"""
    path = project(GO, go=go)
    result = world.terminal(*CHECK)
    assert result.exit_code == 0
    assert re.sub(r" \(\d+ s\)| on \w{7},", "", result.stdout.partition("\nNext:")[0]) == snapshot("""\
Trying commands in the sandbox. Changes that are not committed are left out.

setup      go mod download && (go test -run '^$' ./... || true)
           from go.mod
           ok.

test       go test ./...
           from go.mod
           failed. It fails on the base, and reports no test's result.
           | shop.go:1:1: undefined: price

test       go test -short -vet=off ./...
           from go.mod
           ok.

typecheck  go vet ./...
           from go.mod
           failed. It fails on the untouched code.
           | shop.go:1:1: undefined: price

typecheck  go build ./...
           from go.mod
           failed. It fails on the untouched code.
           | shop.go:1:1: undefined: price

format     go fmt ./...
           from go.mod
           failed. It rewrites 1 file of the untouched code, such as `shop_test.go`.

typecheck: `go vet ./...` is left out. It fails on the untouched code.
format: `go fmt ./...` is left out. It rewrites 1 file of the untouched code, such as `shop_test.go`.
Wrote .github/workflows/wardmote-work.yml.
Wrote .github/wardmote.yml.
""")
    assert list(commands(path)) == ["setup", "test"]
    assert commands(path)["test"] == "go test -short -vet=off ./..."
    assert "# typecheck: `go vet ./...` is left out. It fails on the untouched code." in path.read_text()
    assert (world.folder / "shop_test.go").read_text() == GO["shop_test.go"]


def test_a_set_up_that_leaves_tests_unloadable_gives_way_to_a_wider_one(world, project):
    files = PYTHON | {"setup.py": "setup(extras_require={'fast': []})", "tests/test_fast.py": "import fast_extra\n"}
    pip = "if [[ $* == *fast* ]]; then touch tests/fast_extra.py; fi"
    path = project(files, python3="", pip=pip)
    assert world.terminal(*CHECK).exit_code == 0
    assert "-e '.[fast]'" in commands(path)["setup"]


def test_a_long_suite_is_not_run_under_another_spelling_for_the_few_tests_that_cannot_be_loaded(world, project):
    tests = "import pytest\n@pytest.mark.parametrize('n', range(12))\ndef test_old(n):\n    pass\n"
    project(PYTHON | {"tests/test_old.py": tests, "tests/test_fast.py": "import fast_extra\n"}, python3="", pip="")
    assert set(re.findall(r"(?m)^test {2,}(.+)", world.terminal(*CHECK).stdout)) == {"pytest"}


def test_a_test_that_already_fails_is_named_and_the_command_is_kept(world, project):
    tests = "import pytest\n@pytest.mark.parametrize('n', range(12))\ndef test_old(n):\n    assert n\n"
    path = project(PYTHON | {"tests/test_old.py": tests}, python3="", pip="")
    assert re.search(r"12 tests passed. Already failing on the base: `.*test_old\[0\]`", world.terminal(*CHECK).stdout)
    assert commands(path)["test"] == "pytest"


def test_tests_that_ran_are_kept_with_a_warning_though_no_report_says_which_fail(world, project):
    path = project({"Makefile": "test:\n"}, make="echo '9 examples, 1 failure'; false")
    assert "test: `make test` is kept. Some tests fail, and the runner does not" in world.terminal(*CHECK).stdout
    assert commands(path) == {"test": "make test"}


@pytest.mark.parametrize("how", ["init", "init, saved on Windows", "the release"])
def test_a_config_that_nobody_edited_is_replaced(world, project, how):
    path = project(GO, go="[[ $1 != vet ]]")
    world.terminal("init", "--app")
    if how == "the release":
        path.write_text(RELEASED)
    elif how != "init":
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert f"Updated {config.PATH}." in world.terminal(*CHECK).stdout
    world.terminal("init", "--app")
    assert commands(path)["typecheck"] == "go build ./..."


@pytest.mark.parametrize(("old", "new"), [("test: go test ./...", "test: make test"), ("# mode", "mode")])
def test_an_edited_config_is_kept_and_what_worked_is_printed(world, project, old, new):
    path = project(GO | {config.PATH: RELEASED.replace(old, new)}, go="[[ $1 != vet ]]")
    said = world.terminal(*CHECK).stdout
    assert path.read_text() == RELEASED.replace(old, new)
    pasted = config.parse(re.search(r"(?m)^verify:\n(  .*\n)+", said)[0].encode()).verify
    assert pasted.test == "go test ./..."
    assert pasted.typecheck != "go vet ./..."


def test_a_trial_in_which_nothing_runs_fails_and_loses_no_config(world, project):
    path = project(GO | {config.PATH: RELEASED}, go="echo 'dial tcp: no route'; exit 1")
    result = world.terminal(*CHECK)
    assert (result.exit_code, path.read_text()) == (1, RELEASED)
    assert "| dial tcp: no route" in result.stdout
    path.unlink()
    assert (world.terminal(*CHECK).exit_code, commands(path)) == (1, {})


def test_a_missing_program_is_named_with_what_to_do(world, project, monkeypatch):
    project({"Gemfile": "", ".rspec": ""})
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: None if name == "bundle" else which(name, **more))
    assert "`bundle` is not on PATH. Install Ruby and Bundler" in world.terminal(*CHECK).stdout


def test_it_needs_a_commit(world):
    git("init", "-q")
    (world.folder / "go.mod").write_text("")
    result = world.terminal(*CHECK)
    assert (result.exit_code, "no commit yet" in result.stderr) == (2, True)


def test_doctor_tries_the_configured_commands(world, project, claude):
    claude.usual = usual
    project(PYTHON | {config.PATH: "verify: {setup: 'true', test: pytest, lint: no-such-linter}"})
    found = {one["check"]: one for one in json.loads(world.terminal("doctor", "--json").stdout)}
    assert [found[f"verify.{key}"]["status"] for key in ("setup", "test", "lint")] == ["ok", "ok", "warning"]
    assert "`no-such-linter` is not on PATH" in found["verify.lint"]["message"]

    (world.folder / config.PATH).write_text("verify: {test: pytest nowhere}")
    result = world.terminal("doctor")
    assert (result.exit_code, bool(re.search(r"failed +verify.test ", result.stdout))) == (1, True)
