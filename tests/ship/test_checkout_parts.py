"""The sandbox as a checkout: git metadata, submodules and generated files, and the guards with those inside."""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest

from bot.config import Verify
from bot.domain import Edit, HostKind
from bot.services.git import export
from bot.services.git.checkout import Checkout
from bot.services.github.auth import Token
from bot.services.github.repo import Repo
from bot.services.workspaces import Workspaces
from bot.services.workspaces.submodules import repository_name
from bot.services.workspaces.workspace import SetupFailed
from bot.settings import Settings
from tests.standins.github import REPO
from tests.standins.github.code import Commit
from tests.standins.github.git import Submodule, commit_id

ALL_OBJECTS = "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'"


class Project:
    """A repository of the test's own, on this machine."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)
        self.git("init", "-qb", "main")

    def git(self, *arguments):
        settings = ("user.name=A", "user.email=a@example.com", "protocol.file.allow=always")
        command = ["git", *(part for setting in settings for part in ("-c", setting)), *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-qm", message)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def project(sandbox, tmp_path):
    project = Project(tmp_path / "project")
    project.commit("First", {"a.txt": "one\n"})
    project.git("tag", "-am", "Release", "v1.0")
    project.commit("Second", {"a.txt": "two\n"})
    return project


def working(use, origin, commit=None, *, setup=None, sandboxed=True):
    """Return what `use` makes of a workspace, whose origin is a folder or a repository on GitHub."""
    repo, checkout = (None, Checkout(origin)) if isinstance(origin, Path) else (origin, None)

    async def work():
        start = commit or await checkout.commit()
        workspaces = Workspaces(Settings(), repo, checkout, host=HostKind.TERMINAL)
        async with workspaces.workspace(Verify(setup=setup), start, start, sandboxed=sandboxed) as workspace:
            return await use(workspace)

    return asyncio.run(work())


def said(command, origin, commit=None, **options):
    """Return the lines that a command prints in a trial, and then the workspace's notes."""

    async def use(workspace):
        async with workspace.trial() as sandbox:
            return [*(await sandbox.run(command, whole=True)).output.splitlines(), *workspace.notes]

    return working(use, origin, commit, **options)


def on_github():
    return Repo(Settings(), REPO, Token(Settings(), "workflow-token"))


def pushed(github, files, parent=None, message="A commit"):
    id_ = commit_id(files, parent, message, {})
    github.commits[id_] = Commit(files, parent, message)
    return id_


@pytest.mark.parametrize("sandboxed", [True, False])
def test_setting_up_reads_the_version_from_tags_and_a_trial_is_a_clean_checkout(project, sandboxed):
    command = "cat ~/version; git status --porcelain; git log --format=%s; git show HEAD~:a.txt; git fsck --no-dangling"
    lines = said(command, project.root, setup="git describe --dirty > ~/version", sandboxed=sandboxed)
    assert lines == [project.git("describe"), "Second", "First", "one"]


def test_the_agent_sees_its_work_in_git_diff_and_only_the_files_count(project):
    async def use(workspace):
        sandbox = await workspace.drafting((Edit.of("a.txt", b"six\n"), Edit.of("b.txt", b"new\n")))
        await workspace.drafted()
        seen = await sandbox.run("git status --porcelain; git diff | tail -2")
        await sandbox.run("git add -A; git -c user.name=A -c user.email=a@b commit -m Mine; git tag v9; rm b.txt")
        async with workspace.trial() as fresh:
            tags = await fresh.run("git tag")
        return seen.output, tags.output, await workspace.drafted()

    assert working(use, project.root) == (" M a.txt\n?? b.txt\n-two\n+six\n", "v1.0\n", (Edit.of("a.txt", b"six\n"),))


def test_nothing_that_the_commit_does_not_reach_is_inside(project):
    project.git("switch", "-qc", "planted-branch")
    project.commit("planted message", {"other.txt": "planted on a branch\n"})
    project.git("tag", "-am", "planted note", "planted-tag")
    project.git("switch", "-q", "main")
    project.write({"a.txt": "planted in a stash\n"})
    project.git("stash")
    project.git("notes", "add", "-m", "planted in a note")
    project.git("remote", "add", "origin", "https://user:planted@github.example/acme/shop")
    project.git("config", "http.extraHeader", "Authorization: planted")
    project.git("gc", "-q")
    project.write({".git/hooks/pre-commit": "planted"})
    lines = said(f"{ALL_OBJECTS}; git for-each-ref; git config --list; grep -ra planted .git", project.root)
    assert ("Second" in lines, [line for line in lines if "planted" in line]) == (True, [])


def test_a_file_of_secrets_that_was_deleted_stays_out_and_the_log_gets_past_it(project):
    project.commit("Oops", {".env": "PASSWORD=planted\n", "big.txt": "planted\n" * 200_000})
    project.git("rm", "-q", ".env", "big.txt")
    project.commit("Remove them")
    lines = said(f"{ALL_OBJECTS}; git log -p && echo read", project.root)
    assert (lines[-1], [line for line in lines if "planted" in line]) == ("read", [])
    assert any(line.startswith("+Wardmote left this old version out") for line in lines)


@pytest.mark.parametrize("folder", [".", "nested", "lib"])
def test_no_hook_config_or_filter_written_inside_runs_outside(project, tmp_path, folder):
    library = Project(tmp_path / "library")
    library.commit("Library", {"lib.txt": "one\n"})
    project.git("submodule", "add", "-q", str(library.root), "lib")
    project.commit("Add a library")
    ran = tmp_path / "ran"
    plant = f"""
        mkdir -p {folder} && cd {folder} && git init -q && touch x && git add x
        git -c user.name=A -c user.email=a@b commit -qm X
        for key in core.fsmonitor filter.x.clean filter.x.smudge diff.external; do git config $key 'touch {ran}'; done
        for hook in post-index-change reference-transaction post-checkout; do
            printf '#!/bin/sh\\ntouch {ran}' > .git/hooks/$hook; chmod +x .git/hooks/$hook
        done
        echo '* filter=x' | tee .gitattributes > .git/info/attributes; touch -d tomorrow x
    """

    async def use(workspace):
        assert (await (await workspace.drafting(())).run(plant)).passed
        await workspace.draft.run(f"chmod 111 {folder}")
        edits = await workspace.drafted()
        await workspace.changes(edits)
        async with workspace.trial(edits):
            pass
        return [edit.path for edit in edits], await workspace.draft.run(f"git -C {folder} config filter.x.clean")

    paths, kept = working(use, project.root)
    assert paths == {".": [".gitattributes", "x"], "nested": ["nested/.gitattributes", "nested/x"], "lib": []}[folder]
    assert (ran.exists(), kept.output) == (False, f"touch {ran}\n")


def test_neither_the_history_nor_the_real_checkout_can_be_written(project):
    before = sorted(project.root.rglob("*"))
    command = 'touch "$(cat .git/objects/info/alternates)/pack/x" 2> /dev/null || echo refused; rm -rf .git a.txt'
    assert said(command, project.root) == ["refused"]
    assert sorted(project.root.rglob("*")) == before


def test_a_git_folder_that_became_a_link_is_not_followed(project):
    async def use(workspace):
        await (await workspace.drafting(())).run(f"rm -rf .git; ln -s {project.root}/.git .git; echo new > b.txt")
        return await workspace.drafted()

    before = {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}
    assert working(use, project.root) == (Edit.of("b.txt", b"new\n"),)
    assert {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()} == before


def test_a_long_history_is_cut_but_reaches_the_nearest_tag(project, monkeypatch):
    monkeypatch.setattr(export, "RECENT_COMMITS", 2)
    project.git("tag", "v2.0")
    for number in range(4):
        project.commit(f"Later {number}", {"a.txt": f"{number}\n"})
    lines = said("git describe --tags; git tag; git log -p --format=%s | grep -c '^[A-Z]'; git fsck", project.root)
    assert lines[:3] == [project.git("describe", "--tags"), "v2.0", "5"]
    assert [line for line in lines[3:] if not line.startswith("dangling")] == []


@pytest.mark.parametrize(("option", "log"), [("--depth=1", "1"), ("--filter=blob:none", "2")])
def test_a_shallow_or_partial_checkout_gives_what_it_has(project, tmp_path, option, log):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", option, f"file://{project.root}", str(tmp_path / "clone"))
    assert said("git log -p > /dev/null && git rev-list --count HEAD", tmp_path / "clone") == [log]


def test_a_linked_worktree_gives_its_history(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "linked"), "v1.0")
    assert said("git describe; git log --format=%s", tmp_path / "linked") == ["v1.0", "First"]


def test_from_github_come_the_history_and_its_tags_and_no_token_or_other_pull_request(github, sandbox):
    first = pushed(github, {"a.txt": "one\n"}, message="First")
    second = pushed(github, {"a.txt": "two\n"}, first, "Second")
    other = pushed(github, {"a.txt": "planted\n"}, second, "planted")
    repo = on_github()
    assert asyncio.run(repo.reader.read(other, "a.txt")) == b"planted\n"  # so the clone has it
    served = Path(github.git_folder.name)
    tagging = ["git", "-C", served, "-c", "user.name=A", "-c", "user.email=a@example.com", "tag"]
    for arguments in (("-am", "One", "v1.0", first), ("light", first), ("-am", "planted", "v2.0", other)):
        subprocess.run([*tagging, *arguments], check=True)

    command = "git describe; git tag; git show HEAD~:a.txt; git status --porcelain; git fsck --no-dangling"
    assert said(command, repo, second) == [f"v1.0-1-g{second[:7]}", "light", "v1.0", "one"]
    everything = "\n".join(said(f"{ALL_OBJECTS}; env; find .git -type f | xargs cat", repo, second))
    assert [word for word in ("planted", "workflow-token", "Authorization", "127.0.0.1") if word in everything] == []


def test_a_history_that_is_too_large_leaves_the_one_commit_and_says_so(github, sandbox, monkeypatch):
    monkeypatch.setenv("WARDMOTE_MAX_CLONE_MB", "1")
    first = pushed(github, {f"{number}.bin": os.urandom(600_000) for number in range(3)})
    second = pushed(github, {"a.txt": "one\n"}, first, "Second")
    assert said("git log --format=%s", on_github(), second) == [
        "Second",
        f"Git in the sandbox has no history or tags before `{second[:7]}`. "
        "It is larger than 1 MB, set by `WARDMOTE_MAX_CLONE_MB`.",
    ]


def test_submodules_come_from_the_checkout_at_the_pinned_commit_and_need_no_update(project, tmp_path):
    inner, library = Project(tmp_path / "inner"), Project(tmp_path / "library")
    inner.commit("Inner", {"inner.txt": "inner\n"})
    library.git("submodule", "add", "-q", str(inner.root), "deep")
    library.commit("Library", {"lib.txt": "pinned\n"})
    project.git("submodule", "add", "-q", str(library.root), "vendor/my lib")
    project.git("submodule", "update", "-q", "--init", "--recursive")
    project.commit("Add a library")
    project.write({"vendor/my lib/lib.txt": "edited\n", "vendor/my lib/.env": "planted"})
    command = "git status --porcelain; cd vendor/my*; cat lib.txt deep/inner.txt; git log --format=%s; ls -A | xargs"
    lines = said(command, project.root, setup="git submodule update --init --recursive")
    assert lines == ["pinned", "inner", "Library", ".git .gitmodules deep lib.txt"]


def test_a_submodule_that_is_moved_away_and_back_does_not_become_the_agents_files(project, tmp_path):
    library = Project(tmp_path / "library")
    library.commit("Library", {"lib.txt": "one\n"})
    project.git("submodule", "add", "-q", str(library.root), "lib")
    project.commit("Add a library")

    async def use(workspace):
        await (await workspace.drafting(())).run("mv lib ~/lib; echo new > library.txt")
        await workspace.drafted()
        await workspace.draft.run("mv ~/lib lib")
        return [edit.path for edit in await workspace.drafted()]

    assert working(use, project.root) == ["library.txt"]


def test_a_submodule_that_the_checkout_lacks_is_named_when_setting_up_fails(project):
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    project.git("commit", "-qm", "Add a library")
    with pytest.raises(SetupFailed, match=r"The submodule `lib` is empty in the sandbox\. .*git submodule update"):
        said("true", project.root, setup="cat lib/lib.txt")


def test_only_public_submodules_of_the_same_github_are_fetched(github, sandbox, tmp_path):
    library = pushed(github, {"lib.txt": "fetched\n"})
    github.neighbours |= {"acme/open": False, "acme/closed": True}
    addresses = {
        "open": "../open.git",
        "closed": "../closed.git",
        "file": f"file://{github.git_folder.name}",
        "helper": f"ext::touch {tmp_path}/ran",
    }
    listed = "".join(f'[submodule "{name}"]\r\n\tpath = {name}\r\n\turl = {url}\r\n' for name, url in addresses.items())
    files = {".gitmodules": f"\ufeff{listed}"} | {name: Submodule(library) for name in addresses}
    assert said("grep . */lib.txt -H", on_github(), pushed(github, files)) == [
        "open/lib.txt:fetched",
        "The submodule `closed` is empty in the sandbox. `acme/closed` is not a public repository, and a private one "
        "comes only from a checkout.",
        "The submodule `file` is empty in the sandbox. Its address is not that of a repository on this GitHub.",
        "The submodule `helper` is empty in the sandbox. Its address is not that of a repository on this GitHub.",
    ]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://github.example/other/lib.git", "other/lib"),
        ("https://user:word@GitHub.example/other/lib.js/", "other/lib.js"),
        ("git@github.example:other/lib.git", "other/lib"),
        ("ssh://git@github.example:22/other/lib", "other/lib"),
        ("../lib", "acme/lib"),
        ("../../other/lib.git", "other/lib"),
        ("../../../other/lib", None),
        ("./lib", None),
        ("https://github.example.elsewhere.example/other/lib", None),
        ("https://github.example@elsewhere.example/other/lib", None),
        ("https://github.example/other/..", None),
        ("https://github.example/other/lib/../../x", None),
        ("https://github.example/other/lib?x=1", None),
        ("/srv/other/lib", None),
        ("", None),
    ],
)
def test_an_address_gives_only_a_name_on_the_same_github(address, name):
    assert repository_name(address, "acme/shop", "github.example") == name


def test_with_the_checkouts_dependencies_come_its_generated_files_and_nothing_else_that_git_ignores(project, tmp_path):
    generated = {
        "pkg/_version.py": "version = '1.0'\n",
        "pkg/api_pb2.py": "# Generated by the protocol buffer compiler.  DO NOT EDIT!\n",
        "pkg/generated/types.ts": "// @generated\n",
        "pkg/node_modules/dep/index.js": "",
        "pkg/speedups.abi3.so": "",
        "shop.egg-info/PKG-INFO": "Version: 1.0\n",
    }
    private = {
        ".env": "# Generated by a tool\nA=planted\n",
        "notes.txt": "planted",
        "pkg/mine.py": "planted = 1\n",
        "pkg/local_settings.py": "# Generated by django-admin\nA = 'planted'\n",
        "pkg/client.py": "# Generated by a tool\nAPI_KEY: str = 'planted'\n",
        "pkg/db.py": "# Generated by a tool\nURL = 'postgres://me:planted@db'\n",
        "pkg/generated/data.json": "planted",
        "build/_version.py": "planted",
    }
    ignored = [*generated, *private, "pkg/version.py", "node_modules/"]
    project.commit("Ignore", {".gitignore": "".join(f"{path}\n" for path in ignored), "pkg/__init__.py": ""})
    project.write(generated | private)
    (tmp_path / "outside").write_text("planted")
    (project.root / "pkg/version.py").symlink_to(tmp_path / "outside")
    listing = "git ls-files --others; grep -Rl planted . --exclude-dir=.git"
    assert said(listing, project.root) == sorted(generated)
    assert said(listing, project.root, setup="true") == []


def test_no_variable_sways_tests(project, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("CI", "true")
    project.commit("Manifest", {"package.json": '{"scripts": {"test": "vitest"}}'})
    assert said("env | grep -E '^(CI|NO_COLOR|FORCE_COLOR|TERM|PYTHON.*)='", project.root) == []


def test_bytecode_of_the_old_code_is_never_run(project):
    project.commit("Code", {"code_.py": "print(1)\n"})
    run = "touch -d 2020-01-01 code_.py; python -c 'import code_'"

    async def use(workspace):
        async with workspace.trial([Edit.of("code_.py", b"print(2)\n")]) as sandbox:
            tried = await sandbox.run(run)
        await workspace.draft.run("echo 'print(3)' > code_.py")
        edits = await workspace.drafted()
        return tried.output, (await workspace.draft.run(run)).output, [edit.path for edit in edits]

    assert working(use, project.root, setup=run) == ("2\n", "3\n", ["code_.py"])
