"""Routes for commits, files and archives. `files` is the default branch, and `branches` holds the others."""

import base64
import hashlib
import io
import tarfile
from dataclasses import dataclass

from tests.standins.github.server import Refusal, route
from tests.standins.loopback import Reply


@dataclass
class Link:
    target: str


def sha(files):
    return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()


def _at(github, ref):
    for name, files in {"main": github.files, **github.branches}.items():
        if (ref or "main") in (name, sha(files)):
            return files
    raise Refusal(404, "Not Found")


def _bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@route("GET", "R/commits", "contents:read")
def commits(github, request):
    if not github.files:
        raise Refusal(409, "Git Repository is empty.")
    id_, url = sha(_at(github, request.query.get("sha"))), f"{github.shapes.base}/commits"
    commit = {"url": url, "author": None, "committer": None, "message": "Work", "comment_count": 0}
    shape = {"sha": id_, "node_id": "C_1", "author": None, "committer": None, "parents": []}
    links = dict.fromkeys(["url", "html_url", "comments_url"], url)
    return Reply(body=[shape | links | {"commit": commit | {"tree": {"sha": id_, "url": url}}}])


@route("GET", "R/contents/{path}", "contents:read")
def contents(github, request, path):
    files = _at(github, request.query.get("ref"))
    if path not in files:
        raise Refusal(404, "Not Found")
    data, url = _bytes(files[path]), f"{github.shapes.base}/contents/{path}"
    return Reply(
        body={"type": "file", "name": path.rpartition("/")[2], "path": path, "sha": hashlib.sha1(data).hexdigest()}
        | {"size": len(data), "encoding": "base64", "content": base64.encodebytes(data).decode()}
        | dict.fromkeys(["url", "git_url", "html_url", "download_url"], url)
        | {"_links": dict.fromkeys(["self", "git", "html"], url)}
    )


@route("GET", "R/tarball/{ref}", "contents:read")
def tarball(github, request, ref):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, content in _at(github, ref).items():
            member = tarfile.TarInfo(f"acme-shop-{ref[:7]}/{path}")
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
                tar.addfile(member)
            else:
                member.size = len(_bytes(content))
                tar.addfile(member, io.BytesIO(_bytes(content)))
    github.archives[f"/codeload/{ref}"] = Reply(body=archive.getvalue())
    return Reply(302, headers={"Location": f"{github.origin}/codeload/{ref}"})
