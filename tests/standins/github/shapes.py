"""The stand-in's objects as GitHub writes them in JSON."""

import zlib
from dataclasses import dataclass

LONG_AGO = "2026-01-05T09:00:00Z"
_USER_LINKS = "events followers following gists organizations received_events repos starred subscriptions"
_REPOSITORY_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors deployments "
    "downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels "
    "languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags "
    "teams trees clone git ssh svn"
)


def _links(base, names):
    return {f"{name}_url": f"{base}/{name}" for name in names.split()}


@dataclass
class Shapes:
    api: str
    web: str
    repo: str

    @property
    def base(self):
        return f"{self.api}/repos/{self.repo}"

    def user(self, login):
        return _links(f"{self.api}/users/{login}", _USER_LINKS) | {
            "login": login,
            "id": zlib.crc32(login.encode()),
            "node_id": f"U_{login}",
            "type": "Bot" if login.endswith("[bot]") else "User",
            "site_admin": False,
            "gravatar_id": "",
            "avatar_url": f"{self.web}/{login}.png",
            "url": f"{self.api}/users/{login}",
            "html_url": f"{self.web}/{login}",
        }

    def repository(self):
        owner, name = self.repo.split("/")
        counts = (
            "forks forks_count open_issues open_issues_count size "
            "stargazers_count watchers watchers_count network_count subscribers_count"
        )
        flags = "fork private archived disabled has_projects has_wiki has_pages has_downloads has_discussions"
        return (
            _links(self.base, _REPOSITORY_LINKS)
            | dict.fromkeys(counts.split(), 0)
            | dict.fromkeys(flags.split(), False)
            | dict.fromkeys(["description", "homepage", "language", "mirror_url", "license"])
            | dict.fromkeys(["created_at", "updated_at", "pushed_at"], LONG_AGO)
            | {"id": 555_001, "node_id": "R_1", "name": name, "full_name": self.repo, "owner": self.user(owner)}
            | {"url": self.base, "html_url": f"{self.web}/{self.repo}", "default_branch": "main", "has_issues": True}
        )

    def app(self, slug):
        return (
            {"id": zlib.crc32(slug.encode()), "node_id": "A_1", "slug": slug, "name": slug, "description": None}
            | {"owner": self.user("acme"), "external_url": self.web, "html_url": self.web, "permissions": {}}
            | {"created_at": LONG_AGO, "updated_at": LONG_AGO, "events": []}
        )

    def commit(self, id_, message="Work"):
        url = f"{self.base}/commits/{id_}"
        commit = {"url": url, "author": None, "committer": None, "message": message, "comment_count": 0}
        shape = {"sha": id_, "node_id": "C_1", "author": None, "committer": None, "parents": []}
        links = dict.fromkeys(["url", "html_url", "comments_url"], url)
        return shape | links | {"commit": commit | {"tree": {"sha": id_, "url": url}}}

    def head_commit(self, id_):
        person = {"name": "Writer", "email": "writer@example.com"}
        return {
            "id": id_,
            "tree_id": id_,
            "message": "Work",
            "timestamp": LONG_AGO,
            "author": person,
            "committer": person,
        }

    def reactions(self, url):
        return dict.fromkeys(
            ["total_count", "+1", "-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket"], 0
        ) | {"url": f"{url}/reactions"}

    def label(self, name):
        shape = {"id": zlib.crc32(name.encode()), "node_id": "LA_1", "url": f"{self.base}/labels/{name}", "name": name}
        return shape | {
            "description": None,
            "color": "ededed",
            "default": False,
            "archived_at": None,
            "archived_by": None,
        }

    def milestone(self, milestone):
        url = f"{self.base}/milestones/{milestone.number}"
        return (
            {"id": 9_000 + milestone.number, "node_id": "MI_1", "creator": self.user("maintainer")}
            | {"number": milestone.number, "title": milestone.title, "state": milestone.state}
            | dict.fromkeys(["url", "html_url", "labels_url"], url)
            | dict.fromkeys(["description", "due_on", "closed_at"])
            | dict.fromkeys(["open_issues", "closed_issues"], 0)
            | dict.fromkeys(["created_at", "updated_at"], LONG_AGO)
        )

    def issue(self, issue):
        url, html_url = f"{self.base}/issues/{issue.number}", f"{self.web}/{self.repo}/issues/{issue.number}"
        shape = _links(url, "comments events labels") | {
            "id": issue.id,
            "node_id": f"I_{issue.id}",
            "number": issue.number,
            "title": issue.title,
            "body": issue.body or None,
            "user": self.user(issue.author),
            "author_association": "NONE",
            "state": issue.state,
            "state_reason": issue.state_reason,
            "labels": [self.label(name) for name in issue.labels],
            "sub_issues_summary": {"total": len(issue.children), "completed": 0, "percent_completed": 0},
            "locked": False,
            "active_lock_reason": None,
            "assignee": None,
            "assignees": [self.user(login) for login in issue.assignees],
            "milestone": issue.milestone and self.milestone(issue.milestone),
            "comments": len(issue.comments),
            "reactions": self.reactions(url),
            "created_at": issue.at,
            "updated_at": issue.updated or issue.at,
            "closed_at": issue.updated or issue.at if issue.state == "closed" else None,
            "url": url,
            "html_url": html_url,
            "repository_url": self.base,
        }
        if issue.parent:
            shape["parent_issue_url"] = f"{self.base}/issues/{issue.parent.number}"
        if issue.pull_request:
            shape["pull_request"] = dict.fromkeys(["url", "html_url", "diff_url", "patch_url"], html_url)
        return shape

    def comment(self, comment):
        url, number = f"{self.base}/issues/comments/{comment.id}", comment.issue.number
        return {
            "id": comment.id,
            "node_id": f"IC_{comment.id}",
            "body": comment.body,
            "user": self.user(comment.author),
            "author_association": "NONE",
            "performed_via_github_app": None,
            "reactions": self.reactions(url),
            "created_at": comment.created,
            "updated_at": comment.updated,
            "url": url,
            "issue_url": f"{self.base}/issues/{number}",
            "html_url": f"{self.web}/{self.repo}/issues/{number}#issuecomment-{comment.id}",
        }
