"""A user's checkout, with the oddities that real ones have."""

import asyncio
import json
import os
import subprocess

import pytest

from bot.agents.code_tools import CodeTools
from bot.agents.tools import read_only
from bot.services.durable.steps import Steps
from bot.services.git.checkout import Checkout
from bot.services.git.memos import Memos
from bot.services.git.sources import SMALL_FILE_BYTES


def git(*arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def use(root, name, **given):
    code = CodeTools(checkout := Checkout(root), asyncio.run(checkout.commit()))
    [tool] = [tool for tool in read_only(code, Steps(), window=200_000) if tool.name == name]
    return asyncio.run(tool.run(tool.takes(**given)))


def commit_twice(root):
    for text in ("one\n", "one\ntwo\n"):
        (root / "menu.txt").write_text(text)
        git("add", "menu.txt")
        git("commit", "-m", "Café")


@pytest.fixture
def root(world, monkeypatch):
    """A repository on the branch `work`, with a submodule `lib`."""
    (root := world.folder / "shop").mkdir()
    monkeypatch.chdir(root)
    for command in ("init -qb main", "init -q lib", "-C lib commit --allow-empty -m One", "add lib", "commit -m Start"):
        git(*command.split())
    git("checkout", "-b", "work")
    return root


@pytest.mark.parametrize("commands", [[], ["add lib"], ["commit -am Move"]], ids=["unstaged", "staged", "committed"])
def test_a_branch_that_only_moves_a_submodule_has_changed(world, root, commands):
    for command in ("-C lib commit --allow-empty -m Two", *commands):
        git(*command.split())
    [change] = asyncio.run(Checkout(root).changes("main"))
    assert (change.path, change.before != change.after) == ("lib", True)
    result = world.terminal("done", "--base", "main", "--no-run", "--json")
    assert json.loads(result.stdout)["verdict"] == "undetermined"


def test_an_edit_inside_a_submodule_is_no_change_of_this_repository(root):
    (root / "lib/notes.txt").write_text("Later\n")
    assert asyncio.run(Checkout(root).changes("main")) == []


def test_a_latin_1_name_is_read_from_the_disk_and_shown_as_text(root):
    (root / os.fsdecode(b"caf\xe9.py")).write_text("MENU = 1\n")
    [change], [edit] = asyncio.run(Checkout(root).changes("main")), asyncio.run(Checkout(root).uncommitted())
    assert (change.path, change.after) == ("caf\ufffd.py", "MENU = 1\n")
    assert (edit.path, edit.data) == ("caf\ufffd.py", b"MENU = 1\n")


def test_blame_is_the_same_whatever_the_users_config(root):
    commit_twice(root)
    plain = use(root, "blame", path="menu.txt", first_line=1, last_line=2)
    git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    git("config", "i18n.logOutputEncoding", "latin1")
    assert use(root, "blame", path="menu.txt", first_line=1, last_line=2) == plain
    assert plain.endswith("A: Café\n  2: two")


def test_the_oldest_commit_of_a_shallow_checkout_is_not_said_to_add_every_file(root):
    commit_twice(root)
    git("clone", "--depth=1", root.as_uri(), shallow := root.with_name("shallow"))
    shown = use(shallow, "show_commit", commit=asyncio.run(Checkout(shallow).commit()))
    assert shown.endswith("Café\n\nIts diff cannot be shown, as older history is out of reach.")


def test_a_draft_does_not_copy_a_large_file_whole_nor_offer_its_start(root):
    (root / "dump.sql").write_text("x" * 3 * SMALL_FILE_BYTES)
    (root / "new.py").write_text("NEW = 1\n")

    async def look():
        async with Checkout(root).draft() as (origin, tree):
            size = await origin.git.line("cat-file", "-s", f"{tree}:dump.sql")
            return int(size), await CodeTools(origin, await origin.commit(), draft=tree).sizes()

    assert asyncio.run(look()) == (SMALL_FILE_BYTES, {"new.py": 8})


def test_a_memo_that_git_cannot_reach_is_only_lost(tmp_path):
    (tmp_path / ".git").write_text("Damaged\n")
    memos = Memos(Checkout(tmp_path).reader, "0" * 40)
    asyncio.run(memos.write("key", "A paid brief"))
    assert asyncio.run(memos.read("key")) == ""
