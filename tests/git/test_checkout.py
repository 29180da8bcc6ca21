"""A user's checkout, with the oddities that real ones have."""

import asyncio
import json
import os
import subprocess

import pytest

from bot.services.git.checkout import Checkout


def git(*arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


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
