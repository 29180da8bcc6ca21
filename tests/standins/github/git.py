"""The stand-in's commits as real git objects, which `git upload-pack` serves to a real `git fetch`."""

import base64
import gzip
import hashlib
import os
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.standins.loopback import Reply


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Submodule:
    commit: str


class Executable(str):
    pass


def as_bytes(content):
    if isinstance(content, Link):
        return content.target.encode()
    if isinstance(content, Submodule):
        return content.commit.encode()
    return content if isinstance(content, bytes) else content.encode()


def _stored(kind, data, into):
    whole = b"%b %d\0%b" % (kind, len(data), data)
    into[id_ := hashlib.sha1(whole).hexdigest()] = whole
    return id_


def blob_id(content):
    return _stored(b"blob", as_bytes(content), {})


def tree_id(files, into):
    entries, folders = {}, {}
    for path, content in files.items():
        name, _, rest = path.partition("/")
        if rest:
            folders.setdefault(name, {})[rest] = content
        elif isinstance(content, Submodule):
            entries[name] = ("160000", name, content.commit)
        else:
            mode = "120000" if isinstance(content, Link) else "100755" if isinstance(content, Executable) else "100644"
            entries[name] = (mode, name, _stored(b"blob", as_bytes(content), into))
    entries |= {f"{name}/": ("40000", name, tree_id(inside, into)) for name, inside in folders.items()}
    rows = (entries[key] for key in sorted(entries, key=os.fsencode))
    return _stored(
        b"tree", b"".join(os.fsencode(f"{mode} {name}\0") + bytes.fromhex(id_) for mode, name, id_ in rows), into
    )


def commit_id(files, parent, message, into):
    person = "Writer <writer@example.com> 1767603600 +0000"
    lines = [
        f"tree {tree_id(files, into)}",
        *([f"parent {parent}"] if parent else []),
        f"author {person}",
        f"committer {person}",
    ]
    return _stored(b"commit", "\n".join([*lines, "", message]).encode(), into)


def serve(github, request):
    """Answer a request of git's smart HTTP protocol, for a token that may read the contents."""
    token = base64.b64decode(request.headers.get("authorization", "").partition(" ")[2]).decode().partition(":")[2]
    holder = github.tokens.get(token)
    if holder is None or holder.expires < github.now():
        return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    if "contents" not in holder.permissions:
        return Reply(403, b"")
    body = request.body or b""
    github.fetches.append(body := gzip.decompress(body) if request.headers.get("content-encoding") == "gzip" else body)
    protocol = request.headers.get("git-protocol", "")
    if protocol != "version=2":
        github.problems.append("git did not ask for version 2 of its protocol")
    folder = _written(github)
    if request.verb == "GET":
        return Reply(200, _capabilities(), {"Content-Type": "application/x-git-upload-pack-advertisement"})
    return Reply(headers={"Content-Type": "application/x-git-upload-pack-result"}, chunks=_upload_pack(folder, body))


def downloads(github):
    """Return the requests that asked for objects, each as its text."""
    return [body.decode() for body in github.fetches if b"command=fetch" in body]


def _upload_pack(folder, body, *options):
    command = ["git", "-c", "uploadpack.allowFilter=true", "upload-pack", "--stateless-rpc", *options, folder]
    variables = {"PATH": os.environ["PATH"], "GIT_PROTOCOL": "version=2"}
    with tempfile.TemporaryFile() as given:
        given.write(body)
        given.seek(0)
        with subprocess.Popen(command, env=variables, stdin=given, stdout=subprocess.PIPE) as process:
            yield from iter(lambda: process.stdout.read1(1 << 20), b"")


@cache
def _capabilities():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", "--bare", folder], check=True)
        return b"".join(_upload_pack(folder, b"", "--advertise-refs"))


def _written(github):
    """Return the folder of a bare repository that has every commit so far."""
    folder, objects = Path(github.git_folder.name), {}
    for id_ in github.commits.keys() - github.written_commits:
        commit = github.commits[id_]
        commit_id(commit.files, commit.parent or (github.past and github.past.commit), commit.message, objects)
        github.written_commits.add(id_)
    files = {f"objects/{id_[:2]}/{id_[2:]}": zlib.compress(whole, 1) for id_, whole in objects.items()}
    files = {path: data for path, data in files.items() if not (folder / path).exists()}
    heads = {f"refs/pull/{issue.number}/head": issue.pull.head for issue in github.issues.values() if issue.pull}
    files |= {ref: id_.encode() for ref, id_ in heads.items()} | {"HEAD": b"ref: refs/heads/main"}
    files |= github.past.files if github.past else {}
    (folder / "refs").mkdir(exist_ok=True)
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "arriving").write_bytes(data)
        (folder / "arriving").replace(folder / path)  # as an earlier request may still be reading
    return folder
