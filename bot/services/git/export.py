"""Packs what one commit reaches, for a repository in which untrusted code may read everything."""

import os
import re
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from bot.services.git import objects
from bot.services.git.process import Git
from bot.services.git.sources import SMALL_FILE_BYTES, ObjectSource
from bot.text.secrets import holds_secrets

RECENT_COMMITS = 1_000
MOST_COMMITS = 10_000
"""How far back a tag is looked for, as many builds take their version from the nearest."""

_WITHHELD = b"Wardmote left this old version out: it is large, was not downloaded, or is named like a secret.\n"


@dataclass(frozen=True)
class ExportedHistory:
    """What a repository needs, beside the pack, to have a commit's history."""

    refs: Mapping[str, str]
    """The tags, and a replacement for each blob that was left out, so that `git log -p` gets past it."""
    shallow: tuple[str, ...]
    """The commits whose parents were left out."""


async def export(source: ObjectSource | None, commit: str, lent: Path, into: Path) -> ExportedHistory:
    """Add a pack with a commit, its recent ancestors and their tags to the folder of objects `into`.

    `lent` is a folder of objects with every file of the commit. With no `source` of history, only that is packed.
    """
    (into / "pack").mkdir(parents=True, exist_ok=True)
    git = Git.isolated(into.with_name(f"{into.name}.staging"))
    git.create()
    try:
        commits = await _ancestry(source, git, commit) if source else [commit]
        if source:
            await source.copy_trees(git, [tree for tree, _ in (await _headers(git, commits[1:])).values()])
        git.borrow(lent)
        headers = await _headers(git, commits)
        tags = {name: id_ for name, (id_, target) in (await _tags(git)).items() if target in headers}
        packed, withheld = await _objects(git, commit, [*commits, *tags.values()])
        withheld -= {tree for tree, _ in headers.values()}
        stand_in = await git.line("hash-object", "-w", "--stdin", given=_WITHHELD)
        given = objects.as_lines([*packed, stand_in])
        await git.run("pack-objects", "--quiet", "--window=0", str(into / "pack/pack"), given=given)
    finally:
        shutil.rmtree(git.folder)
    return ExportedHistory(
        refs=tags | {f"refs/replace/{blob}": stand_in for blob in sorted(withheld)},
        shallow=tuple(id_ for id_, (_, parents) in headers.items() if not headers.keys() >= set(parents)),
    )


async def _ancestry(source: ObjectSource, git: Git, commit: str) -> list[str]:
    """Return a commit, then its recent ancestors, and then all others since the nearest tag."""
    since_tag: list[str] = []
    for depth in (RECENT_COMMITS, MOST_COMMITS):
        await source.copy_commits(git, commit, depth)
        if tag := await git.ask("describe", "--tags", "--abbrev=0", commit):
            span = f"refs/tags/{tag}..{commit}"
            listed = await git.line("rev-list", "--boundary", f"--max-count={MOST_COMMITS}", span, "--")
            since_tag = listed.replace("-", "").split()
        recent = (await git.line("rev-list", f"--max-count={RECENT_COMMITS}", commit, "--")).split()
        if tag or len(recent) < RECENT_COMMITS:
            break
    return list(dict.fromkeys([commit, *recent, *(since_tag if len(since_tag) < MOST_COMMITS else ())]))


async def _headers(git: Git, commits: Collection[str]) -> dict[str, tuple[str, list[str]]]:
    """Return the tree and the parents of each commit. `rev-list` would hide the parents of a shallow one."""
    headers = {}
    for id_, text in (await objects.contents(git, await objects.sizes(git, commits))).items():
        header = text.partition(b"\n\n")[0].decode(errors="replace")
        tree, *parents = re.findall(r"(?m)^(?:tree|parent) (\w+)$", header)
        headers[id_] = (tree, parents)
    return headers


async def _tags(git: Git) -> dict[str, tuple[str, str]]:
    """Return each tag's own id and that of what it marks, by the name of its ref."""
    tags: dict[str, tuple[str, str]] = {}
    for line in (await git.run("show-ref", "--tags", "--dereference", accept=(1,))).splitlines():
        id_, _, name = os.fsdecode(line).removesuffix("^{}").partition(" ")
        tags[name] = (tags[name][0] if name in tags else id_, id_)
    return tags


async def _objects(git: Git, commit: str, tips: Collection[str]) -> tuple[list[str], set[str]]:
    """Return the objects of these commits and tags that are to be packed, and those that are withheld or missing.

    Every file of `commit` is packed. An older one is not if it is large, or named like a file of secrets.
    """
    listing = ("rev-list", "--objects", "--no-walk", "--missing=print", "--stdin")
    lines = (await git.run(*listing, given=objects.as_lines(tips))).split(b"\n")[:-1]
    present = b"".join(line + b"\n" for line in lines if not line.startswith(b"?"))
    current = {entry.id for entry in objects.parse_tree(await git.run("ls-tree", "-r", "-z", commit)).values()}
    packed, withheld = [], {line[1:].decode() for line in lines if line.startswith(b"?")}
    columns = "--batch-check=%(objectname) %(objecttype) %(objectsize) %(rest)"
    for row in objects.shown(await git.run("cat-file", "--buffer", columns, given=present)).split("\n")[:-1]:
        id_, kind, size, path = row.split(" ", 3)
        is_old_file = kind == "blob" and id_ not in current and size != "0"
        if is_old_file and (int(size) >= SMALL_FILE_BYTES or holds_secrets(path)):
            withheld.add(id_)
        else:
            packed.append(id_)
    return packed, withheld
