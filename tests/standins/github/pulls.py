"""Pull requests, their reviews and their diffs."""

import difflib
import re
from dataclasses import dataclass, field

from tests.standins.github.code import ancestry, commit, resolve
from tests.standins.github.conversation import checked_body, find_issue
from tests.standins.github.git import blob_id
from tests.standins.github.server import Refusal, route
from tests.standins.loopback import Reply

_LINKS = "self html issue comments review_comments review_comment commits statuses"


@dataclass(eq=False)
class Pull:
    github: object = field(repr=False)
    issue: object
    head: str
    base: str = "main"
    branch: str = "work"
    fork: bool = False
    draft: bool = False
    merged: bool = False
    reviews: list = field(default_factory=list)
    remarks: list = field(default_factory=list)
    reactions: dict = field(default_factory=dict)
    """Those to its review comments, by id."""
    sidebar: list = field(default_factory=list)
    """The issues that were linked by hand."""

    @property
    def number(self):
        return self.issue.number

    def push(self, changes, message="More work", *, onto=None):
        """`onto` makes it a force-push."""
        before, self.head = self.head, commit(self.github, onto or self.head, changes, message)
        self.issue.updated = self.github.timestamp()
        if self.branch in self.github.branches:
            self.github.branches[self.branch] = self.head
        if onto:
            self.issue.timeline.append(("HeadRefForcePushedEvent", self.issue.author, self.issue.updated, before))
        return self.event("synchronize", before=before, after=self.head)

    def merge(self):
        """Give the event. Into any base but `main`, it is a fast-forward."""
        if self.base != "main":
            self.github.branches[self.base] = self.head
        for entry in self.entries():
            self.github.files.pop(entry.get("previous_filename", entry["filename"]), None)
            if entry["status"] != "removed":
                self.github.files[entry["filename"]] = self.github.commits[self.head].files[entry["filename"]]
        self.merged, self.issue.state = True, "closed"
        return self.event("closed", "maintainer")

    def review(self, by, state="APPROVED", body=""):
        github, url = self.github, self.shape()["html_url"]
        review = {
            "id": next(github.ids),
            "node_id": "PRR_1",
            "user": github.shapes.user(by),
            "body": body,
            "state": state,
        }
        review |= {"commit_id": self.head, "html_url": f"{url}#review", "pull_request_url": url}
        review |= {"author_association": "NONE", "submitted_at": github.timestamp()}
        self.reviews.append(review | {"_links": {"html": {"href": url}, "pull_request": {"href": url}}})
        payload = {"action": "submitted", "review": self.reviews[-1], "pull_request": self.shape()}
        return github.event("pull_request_review", None, by, payload)

    def remark(self, by, path, line, body):
        """A review comment. One on a line that has changed since has no `line`."""
        github, url = self.github, self.github.shapes.base
        shape = {
            "id": next(github.ids),
            "node_id": "RC_1",
            "pull_request_review_id": 1,
            "diff_hunk": "@@",
            "path": path,
        }
        shape |= {"user": github.shapes.user(by), "body": body, "author_association": "NONE"} | (
            {"line": line} if line else {}
        )
        shape |= dict.fromkeys(["commit_id", "original_commit_id"], self.head) | dict.fromkeys(
            ["url", "html_url", "pull_request_url"], url
        )
        shape |= dict.fromkeys(["created_at", "updated_at"], github.timestamp())
        self.remarks.append(shape | {"_links": {name: {"href": url} for name in ("self", "html", "pull_request")}})

    def event(self, action="opened", sender=None, **more):
        payload = {"action": action, "number": self.number, "pull_request": self.shape(), **more}
        return self.github.event("pull_request", None, sender or self.issue.author, payload)

    def entries(self):
        return diff(self.github, merge_base(self.github, self.base, self.head), self.head)

    def shape(self):
        shapes, issue = self.github.shapes, self.github.shapes.issue(self.issue)
        url, here = f"{shapes.base}/pulls/{self.number}", shapes.repository() | {"topics": [], "visibility": "public"}

        def tip(ref, sha, repo):
            return {"label": f"acme:{ref}", "ref": ref, "sha": sha, "user": shapes.user("acme"), "repo": repo}

        same = "id node_id number title body user author_association state labels locked active_lock_reason assignee"
        same += " assignees milestone comments created_at updated_at closed_at"
        linked = ["comments", "commits", "diff", "issue", "patch", "review_comment", "review_comments", "statuses"]
        return (
            {name: issue[name] for name in same.split()}
            | {f"{name}_url": url for name in linked}
            | dict.fromkeys(["merge_commit_sha", "auto_merge", "mergeable", "merged_by"])
            | {"merged_at": issue["updated_at"] if self.merged else None}
            | dict.fromkeys(["additions", "deletions", "commits", "review_comments"], 1)
            | {"url": url, "html_url": f"{shapes.web}/{shapes.repo}/pull/{self.number}"}
            | {"_links": {name: {"href": url} for name in _LINKS.split()}, "changed_files": len(self.entries())}
            | {"draft": self.draft, "merged": self.merged, "mergeable_state": "unknown", "maintainer_can_modify": False}
            | {"requested_reviewers": [], "requested_teams": []}
            | {"head": tip(self.branch, self.head, here | ({"full_name": "guest/shop"} if self.fork else {}))}
            | {"base": tip(self.base, resolve(self.github, self.base), here)}
        )

    def minimal(self):
        repo = {"id": 555_001, "url": self.github.shapes.base, "name": "shop"}
        tips = {
            side: {"ref": ref, "sha": self.head, "repo": repo}
            for side, ref in (("head", self.branch), ("base", self.base))
        }
        return {"id": self.issue.id, "number": self.number, "url": repo["url"], **tips}


def open_pull(github, changes, body="", author="writer", *, title="Some work", message="Work", head=None, **more):
    issue = github.open_issue(title, body, author, pull_request=True)
    head = head or commit(github, resolve(github, more.get("base")), changes, message)
    issue.pull = Pull(github, issue, head, **more)
    for number in re.findall(r"#(\d+)", body):
        if int(number) in github.issues:
            github.issues[int(number)].mentioned_by.append(issue)
    return issue.pull


def merge_base(github, base, head):
    """Versions of a dict of files have no parents, so the head's root stands for where it left that branch."""
    known = set(ancestry(github, resolve(github, base)))
    line = list(ancestry(github, resolve(github, head)))
    return next((id_ for id_ in line if id_ in known), line[-1])


def diff(github, before, after):
    old, new = github.commits[before].files, github.commits[after].files
    gone = {old[path]: path for path in old.keys() - new.keys()}
    renames = {path: gone.pop(new[path]) for path in sorted(new.keys() - old.keys()) if new[path] in gone}
    paths = sorted((old.keys() | new.keys()) - set(renames.values()))
    return [
        _entry(github, p, renames.get(p), old.get(renames.get(p, p)), new.get(p))
        for p in paths
        if old.get(p) != new.get(p)
    ]


def _entry(github, path, was, old, new):
    status = "renamed" if was else "added" if old is None else "removed" if new is None else "modified"
    entry = {"filename": path, "status": status, "sha": blob_id(old if new is None else new)}
    entry |= dict.fromkeys(["blob_url", "raw_url", "contents_url"], github.shapes.base)
    entry |= {"additions": 0, "deletions": 0, "changes": 0} | ({"previous_filename": was} if was else {})
    if not was and all(isinstance(side, str) and len(side) < 100_000 for side in (old or "", new or "")):
        sides = (re.findall(r"[^\n]*\n|[^\n]+", side or "") for side in (old, new))
        lines = [
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in difflib.unified_diff(*sides)
        ]
        entry |= {"patch": "".join(lines[2:]).removesuffix("\n"), "changes": len(lines)}
    return entry


def find_pull(github, number):
    if pull := find_issue(github, number).pull:
        return pull
    raise Refusal(404, "Not Found")


def open_pulls(github):
    return [issue.pull for issue in github.issues.values() if issue.pull and issue.state == "open"]


@route("GET", "R/pulls", "pull_requests:read")
def list_pulls(github, request):
    pulls = [i.pull for i in github.issues.values() if i.pull and request.query["state"] in ("all", i.state)]
    return github.page(request, [p.shape() for p in pulls if request.query.get("head") in (None, f"acme:{p.branch}")])


@route("POST", "R/pulls", "pull_requests:write")
def create_pull(github, request):
    fields, login = request.body, request.holder.login
    if login == "github-actions[bot]" and not github.actions_may_open_pulls:
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    if len(fields["title"]) > 256 or any(pull.branch == fields["head"] for pull in open_pulls(github)):
        raise Refusal(422, "Validation Failed")
    more = {
        "title": fields["title"],
        "head": resolve(github, fields["head"]),
        "base": fields["base"],
        "branch": fields["head"],
    }
    return Reply(201, open_pull(github, {}, checked_body(fields["body"]), login, **more).shape())


@route("PATCH", "R/pulls/{pull_number}", "pull_requests:write")
def update_pull(github, request, number):
    pull = find_pull(github, number)
    pull.issue.title, pull.issue.body = request.body.get("title", pull.issue.title), checked_body(request.body["body"])
    return Reply(body=pull.shape())


@route("GET", "R/pulls/{pull_number}", "pull_requests:read")
def get_pull(github, request, number):
    return Reply(body=find_pull(github, number).shape())


@route("GET", "R/pulls/{pull_number}/files", "pull_requests:read")
def list_files(github, request, number):
    return github.page(request, find_pull(github, number).entries()[:3_000])


@route("GET", "R/pulls/{pull_number}/reviews", "pull_requests:read")
def list_reviews(github, request, number):
    return github.page(request, find_pull(github, number).reviews)


@route("GET", "R/compare/{basehead}", "contents:read")
def compare(github, request, basehead):
    base, head = basehead.split("...")
    fork, line = merge_base(github, base, head), list(ancestry(github, resolve(github, head)))
    commits = [github.shapes.commit(id_, github.commits[id_].message) for id_ in reversed(line[: line.index(fork)])]
    return Reply(
        body=dict.fromkeys(["url", "html_url", "permalink_url", "diff_url", "patch_url"], github.shapes.base)
        | {"base_commit": github.shapes.commit(resolve(github, base)), "merge_base_commit": github.shapes.commit(fork)}
        | {"status": "ahead" if commits else "behind", "ahead_by": len(commits), "behind_by": 0}
        | {"total_commits": len(commits), "commits": commits, "files": diff(github, fork, line[0])[:300]}
    )


@route("GET", "R/commits/{ref}", "contents:read")
def get_commit(github, request, ref):
    id_ = resolve(github, ref)
    return github.page(request, diff(github, github.commits[id_].parent, id_), "files", **github.shapes.commit(id_))
