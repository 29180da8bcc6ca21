"""The stand-in's commits as real git objects, which `git http-backend` serves to a real `git fetch`."""

import base64
import hashlib
import os
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from tests.standins.loopback import Reply


@dataclass(frozen=True)
class Link:
    target: str


class Executable(str):
    pass


def as_bytes(content):
    return (
        content.target.encode()
        if isinstance(content, Link)
        else content
        if isinstance(content, bytes)
        else content.encode()
    )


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
        else:
            mode = "120000" if isinstance(content, Link) else "100755" if isinstance(content, Executable) else "100644"
            entries[name] = (mode, name, _stored(b"blob", as_bytes(content), into))
    entries |= {f"{name}/": ("40000", name, tree_id(inside, into)) for name, inside in folders.items()}
    rows = (entries[key] for key in sorted(entries, key=str.encode))
    return _stored(
        b"tree", b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(id_) for mode, name, id_ in rows), into
    )


def commit_id(files, parent, message, into):
    person = "Writer <writer@example.com> 1767603600 +0000"
    lines = [
        f"tree {tree_id(files, into)}",
        *[f"parent {parent}"] * bool(parent),
        f"author {person}",
        f"committer {person}",
    ]
    return _stored(b"commit", "\n".join([*lines, "", message]).encode(), into)


def serve(github, request):
    token = base64.b64decode(request.headers.get("authorization", "").partition(" ")[2]).decode().partition(":")[2]
    if token not in github.tokens:
        return Reply(401, b"")
    github.fetches.append(request.body or b"")
    with tempfile.TemporaryDirectory() as folder:
        _write(github, Path(folder))
        variables = {"GIT_PROJECT_ROOT": folder, "GIT_HTTP_EXPORT_ALL": "1", "PATH": os.environ["PATH"]}
        variables |= {"PATH_INFO": request.path.partition(".git")[2], "REQUEST_METHOD": request.verb}
        variables |= {
            "QUERY_STRING": "service=git-upload-pack",
            "CONTENT_TYPE": request.headers.get("content-type", ""),
        }
        variables |= {"GIT_PROTOCOL": request.headers.get("git-protocol", "")}
        answer = subprocess.run(["git", "http-backend"], input=request.body or b"", env=variables, capture_output=True)
    head, _, body = answer.stdout.partition(b"\r\n\r\n")
    return Reply(200, body, dict(line.split(": ", 1) for line in head.decode().split("\r\n")))


def _write(github, folder):
    objects = {}
    for commit in github.commits.values():
        commit_id(commit.files, commit.parent, commit.message, objects)
    refs = {f"refs/heads/c{number}": id_ for number, id_ in enumerate(github.commits) if not github.commits[id_].parent}
    refs |= {f"refs/pull/{issue.number}/head": issue.pull.head for issue in github.issues.values() if issue.pull}
    files = {f"objects/{id_[:2]}/{id_[2:]}": zlib.compress(whole) for id_, whole in objects.items()}
    for path, data in (
        files | {ref: id_.encode() for ref, id_ in refs.items()} | {"HEAD": b"ref: refs/heads/c0"}
    ).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
