"""Routes for commits, files and archives. `files` is the default branch, and `branches` holds the others."""

import base64
import hashlib
import io
import re
import tarfile
from dataclasses import dataclass

from tests.standins.github.git import Link, as_bytes, commit_id
from tests.standins.github.server import Refusal, route
from tests.standins.loopback import Reply


def sha(files, past=None):
    return commit_id(files, past and past.commit, "Work", {})


@dataclass
class Commit:
    files: dict
    parent: str | None = None
    message: str = "Work"


def resolve(github, ref=None):
    """A branch is a dict of files, which a test may change at any time, or the id of a commit."""
    for name, tip in {"main": github.files, **github.branches}.items():
        id_ = tip if isinstance(tip, str) else sha(tip, github.past)
        if (ref or "main") in (name, id_):
            github.commits.setdefault(id_, Commit(tip if isinstance(tip, str) else dict(tip)))
            return id_
    if ref in github.commits:
        return ref
    raise Refusal(404, "Not Found")


def commit(github, parent, changes, message="Work"):
    """A value of None deletes its file."""
    files = {path: text for path, text in (github.commits[parent].files | changes).items() if text is not None}
    id_ = commit_id(files, parent, message, {})
    github.commits[id_] = Commit(files, parent, message)
    return id_


def ancestry(github, id_):
    while id_:
        yield id_
        id_ = github.commits[id_].parent


def _at(github, ref):
    return github.commits[resolve(github, ref)].files


@route("GET", "R/commits", "contents:read")
def commits(github, request):
    if not github.files:
        raise Refusal(409, "Git Repository is empty.")
    return Reply(body=[github.shapes.commit(resolve(github, request.query.get("sha")))])


@route("GET", "R/contents/{path}", "contents:read")
def contents(github, request, path):
    files = github.org_files if request.repo == "acme/.github" else _at(github, request.query.get("ref"))
    if path not in files:
        names = sorted(
            {name.removeprefix(f"{path}/").partition("/")[0] for name in files if name.startswith(f"{path}/")}
        )
        if not names:
            raise Refusal(404, "Not Found")
        links = dict.fromkeys(["url", "git_url", "html_url", "download_url"], github.shapes.base)
        links["_links"] = dict.fromkeys(["self", "git", "html"], github.shapes.base)
        return Reply(
            body=[
                {
                    "type": "file" if f"{path}/{n}" in files else "dir",
                    "name": n,
                    "path": f"{path}/{n}",
                    "sha": "0",
                    "size": 1,
                }
                | links
                for n in names
            ]
        )
    data, url = as_bytes(files[path]), f"{github.shapes.base}/contents/{path}"
    return Reply(
        body={"type": "file", "name": path.rpartition("/")[2], "path": path, "sha": hashlib.sha1(data).hexdigest()}
        | {"size": len(data), "encoding": "base64", "content": base64.encodebytes(data).decode()}
        | ({"encoding": "none", "content": ""} if len(data) > 1 << 20 else {})
        | dict.fromkeys(["url", "git_url", "html_url", "download_url"], url)
        | {"_links": dict.fromkeys(["self", "git", "html"], url)}
    )


@route("GET", "R/tarball/{ref}", "contents:read")
def tarball(github, request, ref):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        files = _at(github, ref)
        hidden = re.findall(r"(?m)^(\S+) export-ignore", str(files.get(".gitattributes", "")))
        for path, content in files.items():
            if path.startswith(tuple(hidden)):
                continue
            member = tarfile.TarInfo(f"acme-shop-{ref[:7]}/{path}")
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
                tar.addfile(member)
            else:
                member.size = len(as_bytes(content))
                tar.addfile(member, io.BytesIO(as_bytes(content)))
    github.archives[f"/codeload/{ref}"] = Reply(body=archive.getvalue())
    return Reply(302, headers={"Location": f"{github.origin}/codeload/{ref}"})
