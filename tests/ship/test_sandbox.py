"""What code in the sandbox cannot do. Every secret and server here is the test's own."""

import asyncio
import os
import re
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

    def run(command, network=False, whole=False, **limits):
        toolchain = mounts.toolchain(os.environ, None, borrows_from_checkout=False)
        box = Sandbox(tmp_path / "box", tmp_path / "at", SandboxLimits(**limits), toolchain)
        return asyncio.run(box.run(command, network=network, whole=whole))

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


def install(root, texts, links):
    for path, text in texts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text.format(root=root))
        (root / path).chmod(0o755 if text.startswith("#!") else 0o644)
    for path, target in links.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(target.format(root=root))


def reads(relative):
    """Return a program that prints a file, which it finds from its own real place."""
    return f'#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/{relative}"\n'


LAYOUTS = {
    "Go, by two links and a linked folder": (
        {"go1/bin/tool": reads("../src/x"), "go1/src/x": "works", "go1/pkg/tool/compile": ""},
        {".local/bin/tool": "{root}/alternatives/tool", "alternatives/tool": "../go/bin/tool", "go": "go1"},
    ),
    "pipx, on a Python of uv's": (
        {
            "pipx/tool/bin/tool": "#!{root}/pipx/tool/bin/python\n",
            "pipx/tool/pyvenv.cfg": "",
            "uv/3.13.1/bin/python": reads("../lib/x"),
            "uv/3.13.1/lib/x": "works",
        },
        {
            ".local/bin/tool": "{root}/pipx/tool/bin/tool",
            "pipx/tool/bin/python": "{root}/uv/3.13/bin/python",
            "uv/3.13": "3.13.1",
        },
    ),
    "a script that names its environment": (
        {
            ".local/bin/tool": "#!{root}/env/bin/python\n",
            "env/bin/python": reads("../lib/x"),
            "env/lib/x": "works",
        },
        {},
    ),
    "a global package of npm's": (
        {"npm/lib/node_modules/tool/dist/cli": reads("../../dep/x"), "npm/lib/node_modules/dep/x": "works"},
        {".local/bin/tool": "../../npm/lib/node_modules/tool/dist/cli"},
    ),
    "conda": (
        {"conda/bin/tool": reads("../share/x"), "conda/share/x": "works", "conda/conda-meta/history": "planted"},
        {".local/bin/tool": "{root}/conda/bin/tool"},
    ),
    "Maven": (
        {"m/bin/tool": reads("../boot/x"), "m/bin/m2.conf": "", "m/boot/x": "works", "m/conf/settings.xml": "planted"},
        {".local/bin/tool": "{root}/m/bin/tool"},
    ),
    "a JDK": (
        {"jdk/bin/tool": reads("../conf/x"), "jdk/conf/x": "works", "jdk/lib/jvm.cfg": "", "jdk/release": ""},
        {".local/bin/tool": "{root}/jdk/bin/tool"},
    ),
    "a project with a folder of releases": (
        {"app/bin/tool": "#!/bin/sh\nprintf works\n", "app/release/notes": "", "app/conf/database.yml": "planted"},
        {".local/bin/tool": "{root}/app/bin/tool"},
    ),
    "a virtual environment in ~/.local": (
        {".local/bin/tool": "#!/bin/sh\nprintf works\n", ".local/pyvenv.cfg": "", ".local/share/keys/x": "planted"},
        {},
    ),
    "a script among other files": (
        {"dotfiles/tool": "#!/bin/sh\nprintf works\n", "dotfiles/tokens": "planted"},
        {".local/bin/tool": "{root}/dotfiles/tool"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_program_is_reached_through_links_and_brings_nothing_private(run, tmp_path, monkeypatch, layout):
    home = tmp_path / "user"
    install(home, *LAYOUTS[layout])
    strays = {".local/bin/key": "{root}/.ssh/key", ".local/bin/keys": "{root}/.ssh", ".local/bin/loop": "loop"}
    install(home, {".ssh/key": "planted"}, strays | {"everything": "{root}"})
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}/everything:/usr/bin:/bin")
    assert run(f"tool; grep -Rls planted {home}").output == "works"


def test_a_link_that_came_with_a_checkout_brings_nothing_in(tmp_path):
    texts = {"private/deploy": "#!/bin/sh\n", "clone/.venv/pyvenv.cfg": "home = {root}/private\n"}
    links = {"clone/node_modules": "../private", "clone/.venv/lib": "../../private"}
    install(tmp_path, texts, links | {"clone/.venv/bin/x": "{root}/private/deploy"})
    found = mounts.toolchain({"PATH": "/usr/bin"}, tmp_path / "clone", borrows_from_checkout=True)
    assert [folder for folder in (*found.folders, *found.in_checkout) if "private" in folder] == []


def test_the_home_in_passwd_is_the_sandboxs_own(run):
    assert run('[ "$(getent passwd "$(id -u)" | cut -d: -f6)" = "$HOME" ] && mkdir ~/.m2').passed


def test_long_output_is_cut_at_lines_unless_all_is_asked_for(run):
    lines = run("seq -f 'line %06g é' 5000").output.splitlines()
    [gap] = [line for line in lines if not re.fullmatch(r"line \d{6} é", line)]
    assert (lines[0], lines[-1]) == ("line 000001 é", "line 005000 é")
    assert gap == f"[{(5000 - len(lines) + 1) * 15:,} bytes left out]"
    assert len(run("seq 20000", whole=True).output.splitlines()) == 20_000


def test_setting_up_gets_mirrors_and_certificates_but_none_with_a_credential(tmp_path):
    install(tmp_path, {"ca.pem": "certificate", "client.pem": "-----BEGIN PRIVATE KEY-----"}, {})
    carried = {
        "UV_DEFAULT_INDEX": "https://mirror.example/repository/python3-proxy/simple",
        "npm_config_registry": "https://mirror.example/npm/",
        "COREPACK_NPM_REGISTRY": "https://mirror.example/npm",
        "SSL_CERT_FILE": f"{tmp_path}/ca.pem",
    }
    withheld = {
        "PIP_EXTRA_INDEX_URL": "https://mirror.example/aB3dE6gH9jK2mN5p/acme/simple",
        "YARN_NPM_REGISTRY_SERVER": "https://mirror.example/?key=1",
        "YARN_NPM_AUTH_TOKEN": "planted",
        "PIP_CERT": f"{tmp_path}/client.pem",
    }
    java = {"MAVEN_OPTS": "-Dhttps.proxyHost=proxy.example -Dhttps.proxyPassword=planted -Xmx1g"}
    found = mounts.toolchain(carried | withheld | java, None, borrows_from_checkout=False)
    assert found.network.items() >= carried.items()
    assert found.network.keys().isdisjoint(withheld)
    assert (found.network["MAVEN_OPTS"], found.network["GIT_SSL_CAINFO"]) == (
        "-Dhttps.proxyHost=proxy.example",
        f"{tmp_path}/ca.pem",
    )
    assert [folder for folder in found.folders if folder.startswith(str(tmp_path))] == [f"{tmp_path}/ca.pem"]
