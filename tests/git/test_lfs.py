"""No file is committed raw where git expects a Git LFS pointer."""

import asyncio
import subprocess

import pytest

from bot.domain import LINK, Edit
from bot.errors import WardmoteError
from bot.services.git import lfs
from bot.services.git.checkout import Checkout
from tests.standins.github.code import resolve

TRACKED = "*.bin filter=lfs diff=lfs merge=lfs -text\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n".encode()


@pytest.mark.parametrize(
    ("committed", "edited", "raw"),
    [
        ({}, {"a.bin": b"raw"}, []),
        ({".gitattributes": TRACKED}, {"x/é b.bin": b"raw", "a.txt": b"text"}, ["x/é b.bin"]),
        ({".gitattributes": "\ufeff*.bin filter=lfs\r\n"}, {"a.bin": b"raw"}, ["a.bin"]),
        ({".gitattributes": "[attr]big filter=lfs\ndata/** big\n"}, {"data/x/a": b"raw", "a": b"text"}, ["data/x/a"]),
        ({"x/.gitattributes": TRACKED}, {"x/a.bin": b"raw", "a.bin": b"text"}, ["x/a.bin"]),
        ({".gitattributes": TRACKED, "x/.gitattributes": "*.bin -filter\n"}, {"x/a.bin": b"text"}, []),
        ({}, {".gitattributes": TRACKED.encode(), "a.bin": b"raw"}, ["a.bin"]),
        ({".gitattributes": TRACKED}, {".gitattributes": None, "a.bin": b"raw"}, ["a.bin"]),
        ({".gitattributes": TRACKED}, {"old.bin": None, "moved.bin": POINTER, "empty.bin": b""}, []),
        ({".gitattributes": TRACKED}, {"a.bin": POINTER + b"more"}, ["a.bin"]),
    ],
)
def test_the_attributes_of_the_commit_and_of_the_edits_both_count(open_repo, github, committed, edited, raw):
    github.files |= {"README.md": "Hello\n", **committed}
    edits = [*(Edit.of(path, data) for path, data in edited.items()), Edit.of("link.bin", b"README.md", LINK)]
    assert asyncio.run(lfs.raw_paths(open_repo().reader, resolve(github), edits)) == raw


def test_a_local_commit_refuses_a_raw_file(tmp_path):
    (tmp_path / ".gitattributes").write_text(TRACKED)
    for command in ("init -qb main", "add .", "-c user.name=A -c user.email=a@example.com commit -qm Start"):
        subprocess.run(["git", *command.split()], check=True)
    with pytest.raises(WardmoteError, match=r"cannot upload to Git LFS, so it commits no change to `a\.bin`"):
        asyncio.run(Checkout(tmp_path).branch_off("work", "HEAD", [Edit.of("a.bin", b"raw")], "Work"))
    assert [path.name for path in (tmp_path / ".git/refs/heads").iterdir()] == ["main"]
