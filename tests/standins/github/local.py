"""Reads a commit of a local repository into the files that the stand-in serves."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.standins.github.git import Executable, Link


class Past(NamedTuple):
    """A commit of a local repository, which git can fetch from the stand-in with its history and tags."""

    commit: str
    files: dict
    """What a bare repository needs to borrow them, by path."""


def past(checkout, ref):
    commit = commit_of(checkout, ref)
    folder = Path(git(checkout, "rev-parse", "--path-format=absolute", "--git-common-dir").decode().strip())
    tags = git(checkout, "for-each-ref", f"--merged={commit}", "--format=%(objectname) %(refname)", "refs/tags")
    files = {"objects/info/alternates": bytes(folder / "objects"), "packed-refs": tags}
    if (folder / "shallow").exists():
        files["shallow"] = (folder / "shallow").read_bytes()
    return Past(commit, files)


def files_at(checkout, ref):
    """Every file of the commit but its submodules, as text where it is UTF-8."""
    listed = git(checkout, "ls-tree", "-r", "-z", "--full-tree", commit_of(checkout, ref)).split(b"\0")[:-1]
    entries = [(*head.split(), path) for head, _, path in (row.partition(b"\t") for row in listed)]
    blobs = [(mode, id_, path) for mode, kind, id_, path in entries if kind == b"blob"]
    output = git(checkout, "cat-file", "--batch", given=b"".join(id_ + b"\n" for _, id_, _ in blobs))
    files, start = {}, 0
    for mode, _, path in blobs:
        end = output.index(b"\n", start)
        header, start = output[start:end].split(), end + 1
        if header[1] != b"missing":  # as in a partial copy
            size = int(header[2])
            files[path.decode(errors="replace")] = _content(mode, output[start : start + size])
            start += size + 1
    return files


def changes(checkout, base, ref):
    """What `ref` changed since it left `base`. A file that it deleted is None."""
    fork = git(checkout, "merge-base", commit_of(checkout, base), commit_of(checkout, ref)).decode().strip()
    before, after = files_at(checkout, fork), files_at(checkout, ref)
    return {path: after.get(path) for path in before.keys() | after.keys() if before.get(path) != after.get(path)}


def commit_of(checkout, ref):
    return git(checkout, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()


def git(checkout, *arguments, given=b""):
    done = subprocess.run(["git", "-C", checkout, *arguments], input=given, capture_output=True)
    if done.returncode:
        raise ValueError(
            f"`git {' '.join(arguments)}` failed in {checkout}: {done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout


def _content(mode, data):
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data
    return {b"120000": Link, b"100755": Executable}.get(mode, str)(text)
