"""Routes for writing trees, commits and branches."""

import base64
from fnmatch import fnmatchcase

from tests.standins.github.code import Commit, ancestry, resolve
from tests.standins.github.git import Executable, Link, blob_id, commit_id, tree_id
from tests.standins.github.pulls import open_pulls
from tests.standins.github.server import Refusal, route
from tests.standins.github.shapes import LONG_AGO
from tests.standins.loopback import Reply


def _tree(github, files):
    github.trees[id_ := tree_id(files, {})] = files
    return id_


def _commit(github, id_):
    url, made = github.shapes.base, github.commits[id_]
    person = {"name": "Writer", "email": "writer@example.com", "date": LONG_AGO}
    unsigned = {"verified": False, "reason": "unsigned", "signature": None, "payload": None, "verified_at": None}
    shape = {"sha": id_, "node_id": "C_1", "url": url, "html_url": url, "author": person, "committer": person}
    return shape | {
        "message": made.message,
        "tree": {"sha": _tree(github, made.files), "url": url},
        "parents": [],
        "verification": unsigned,
    }


def _ref(github, branch):
    target = {"type": "commit", "sha": resolve(github, branch), "url": github.shapes.base}
    return {"ref": f"refs/heads/{branch}", "node_id": "REF_1", "url": github.shapes.base, "object": target}


def rules_for(github, branch):
    return [kind for pattern, kinds in github.rulesets.items() if fnmatchcase(branch, pattern) for kind in kinds]


def _check_workflows(github, id_):
    """Without the `workflows` permission, a new branch may have only workflow files that another has too."""
    known = [github.commits[resolve(github, name)].files for name in ("main", *github.branches)]
    for path, text in github.commits[id_].files.items():
        if path.startswith(".github/workflows/") and not any(files.get(path) == text for files in known):
            raise Refusal(403, "Resource not accessible by integration")


@route("GET", "R/git/ref/{ref}", "contents:read")
def get_ref(github, request, ref):
    return Reply(body=_ref(github, ref.removeprefix("heads/")))


@route("GET", "R/git/matching-refs/{ref}", "contents:read")
def matching_refs(github, request, prefix):
    return Reply(body=[_ref(github, name) for name in github.branches if f"heads/{name}".startswith(prefix)])


@route("GET", "R/git/commits/{commit_sha}", "contents:read")
def get_commit(github, request, id_):
    return Reply(body=_commit(github, resolve(github, id_)))


@route("POST", "R/git/blobs", "contents:write")
def create_blob(github, request):
    data = base64.b64decode(request.body["content"])
    github.trees[blob_id(data)] = data
    return Reply(201, {"sha": blob_id(data), "url": github.shapes.base})


@route("POST", "R/git/trees", "contents:write")
def create_tree(github, request):
    files = dict(github.trees[request.body["base_tree"]])
    for entry in request.body["tree"]:
        if entry["path"].startswith(".github/workflows/"):
            raise Refusal(403, "Resource not accessible by integration")
        if "content" in entry or entry["sha"]:
            kind = {"120000": Link, "100755": Executable}.get(entry["mode"], lambda content: content)
            files[entry["path"]] = kind(entry["content"] if "content" in entry else github.trees[entry["sha"]])
        elif files.pop(entry["path"], None) is None:
            raise Refusal(422, "GitRPC::BadObjectState")
    return Reply(201, {"sha": _tree(github, files), "tree": [], "truncated": False})


@route("POST", "R/git/commits", "contents:write")
def create_commit(github, request):
    [parent], files, message = request.body["parents"], github.trees[request.body["tree"]], request.body["message"]
    id_ = commit_id(files, parent, message, {})
    github.commits[id_] = Commit(files, parent, message)
    return Reply(201, _commit(github, id_))


@route("POST", "R/git/refs", "contents:write")
def create_ref(github, request):
    branch = request.body["ref"].removeprefix("refs/heads/")
    if branch in ("main", *github.branches):
        raise Refusal(422, "Reference already exists")
    # GitHub gives no reason for a rule that forbids the branch, nor for a name that is in the way.
    if "creation" in rules_for(github, branch) or any(branch.startswith(f"{name}/") for name in github.branches):
        raise Refusal(422, "Reference update failed")
    _check_workflows(github, request.body["sha"])
    github.branches[branch] = request.body["sha"]
    return Reply(201, _ref(github, branch))


@route("PATCH", "R/git/refs/{ref}", "contents:write")
def move_ref(github, request, ref):
    branch, target = ref.removeprefix("heads/"), request.body["sha"]
    if request.body.get("force") or branch == "main":
        github.problems.append("a branch was forced, or the default one moved")
    if resolve(github, branch) not in ancestry(github, target):
        raise Refusal(422, "Update is not a fast forward")
    if "update" in rules_for(github, branch):
        raise Refusal(422, "Repository rule violations found\n\nCannot update this protected ref.\n\n")
    github.branches[branch] = target
    for pull in open_pulls(github):
        pull.head = target if pull.branch == branch else pull.head
    return Reply(body=_ref(github, branch))
