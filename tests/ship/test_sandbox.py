"""What code in the sandbox cannot do. Every secret and server here is the test's own."""

import asyncio
import os
import shlex
import time

import psutil
import pytest

from bot.domain import Edit
from bot.errors import SettingsError
from bot.services.sandbox import Sandbox, mounts
from bot.services.sandbox.limits import SandboxLimits
from bot.services.workspaces import files


@pytest.fixture
def run(sandbox, tmp_path):
    for name in ("repo", "home"):
        (tmp_path / "box" / name).mkdir(parents=True)

    def run(command, network=False, **limits):
        toolchain = mounts.toolchain(os.environ, None, borrows_from_checkout=False)
        box = Sandbox(tmp_path / "box", tmp_path / "at", SandboxLimits(**limits), toolchain)
        return asyncio.run(box.run(command, network=network))

    return run


def test_a_planted_secret_cannot_be_read(run, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "planted-secret")
    planted = [tmp_path / "key.pem", tmp_path / ".cargo/credentials.toml", tmp_path / ".local/share/wardmote/x"]
    for path in planted:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("planted-secret")
    for folder in (".cargo/bin", ".local/bin"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "tool").write_text("a program")
    monkeypatch.setenv("PATH", f"{tmp_path}:{tmp_path}/.cargo/bin:{tmp_path}/.local/bin:{os.environ['PATH']}")
    said = run(f"env; cat /proc/*/environ {shlex.join(map(str, planted))} {tmp_path}/.cargo/bin/tool").output
    assert "planted-secret" not in said
    assert "a program" in said


def test_a_server_outside_is_reached_only_while_setting_up(run, github):
    reach = f"python -c \"import socket; socket.create_connection(('127.0.0.1', {github.origin.rpartition(':')[2]}))\""
    assert (run(reach).passed, run(reach, network=True).passed) == (False, True)


def test_only_the_workspace_can_be_written(run, tmp_path, monkeypatch):
    (tools := tmp_path / "tools/bin").mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    passed = [run(f"touch {path}").passed for path in ("made", "~/made", f"{tools}/made", "/made")]
    assert passed == [True, True, False, False]
    run(f"touch ../made {tmp_path}/made")
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("made")) == [
        "box/home/made",
        "box/repo/made",
    ]


@pytest.mark.parametrize(
    ("command", "limits", "said"),
    [
        ("setsid sleep {mark} & sleep {mark}", {"seconds": 0.5}, "it took more than 0.5 seconds"),
        ("for n in $(seq 30); do sleep {mark} & done; wait", {"processes": 20}, "it started more than 20 processes"),
        ("yes", {"output_bytes": 1 << 20}, "it printed more than 1 MB"),
        (
            "for n in 1 2 3; do python -c 'import time; x = b\"x\" * 90_000_000; time.sleep({mark})' & done; wait",
            {"memory_bytes": 200 << 20},
            "it used more than 200 MB",
        ),
        ("setsid sleep {mark} & true", {}, ""),
    ],
)
def test_a_limit_ends_a_command_and_nothing_outlives_it(run, command, limits, said):
    mark = f"600.{time.time_ns()}"
    ended = run(command.format(mark=mark), **limits)
    assert (ended.ended_by, ended.passed, len(ended.output) < 13_000) == (said, not said, True)
    left = [p for p in psutil.process_iter(["cmdline"]) if mark in " ".join(p.info["cmdline"] or ())]
    assert psutil.wait_procs(left, timeout=30)[1] == []


def test_without_bubblewrap_it_refuses_and_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SettingsError, match="apt-get install bubblewrap"):
        asyncio.run(Sandbox(tmp_path, tmp_path).check())


def test_an_edit_never_goes_through_a_link(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "file").write_text("kept")
    (root := tmp_path / "root").mkdir()
    for name in ("one", "two"):
        (root / name).symlink_to(outside)
    (root / "leaf").symlink_to(outside / "file")
    files.apply(root, [Edit.of("one/file", b"new"), Edit.of("two/file", None), Edit.of("leaf", b"new")])
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("file", "kept")]
    assert (root / "one/file").read_text() == (root / "leaf").read_text() == "new"


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", ".git/config", "a/.GIT/hooks/x", "a//b"])
def test_a_patch_cannot_name_a_path_outside(path):
    with pytest.raises(ValueError, match="no path inside"):
        Edit.of(path, b"")


def test_a_checkouts_own_environment_comes_first_and_no_credential_is_passed_to_setup(tmp_path):
    (venv := tmp_path / "clone/.venv/bin").mkdir(parents=True)
    (venv.parent / "pyvenv.cfg").write_text("")
    environment = {
        "PATH": "/usr/bin",
        "HTTPS_PROXY": "http://proxy.example",
        "PIP_INDEX_URL": "https://a:b@pypi.example",
    }
    found = mounts.toolchain(environment, tmp_path / "clone", borrows_from_checkout=True)
    assert (found.path[0], str(venv) in found.in_checkout) == (str(venv), True)
    assert found.network == {"HTTPS_PROXY": "http://proxy.example"}
