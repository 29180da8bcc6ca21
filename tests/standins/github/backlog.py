"""Routes for filing issues, with their labels, assignees, milestones, sub-issues and blocked-by links."""

import re

from tests.standins.github.conversation import checked_body, find_issue
from tests.standins.github.server import REPO, Refusal, route
from tests.standins.loopback import Reply


def _by_id(github, id_):
    issue = next((issue for issue in github.issues.values() if issue.id == int(id_)), None)
    if issue is None or not github.has_relations:
        raise Refusal(404, "Not Found")
    return issue


def _check_room(parent):
    if len(parent.children) >= 100:
        raise Refusal(422, "Parent cannot have more than 100 sub-issues")


def _labels(github, issue):
    return Reply(body=[github.shapes.label(name) for name in issue.labels])


def _spelled(github, names, issue=None):
    """GitHub ignores the case of a label's name, and keeps the spelling that it already has."""
    known = {name.lower(): name for name in [*names, *(issue.labels if issue else ()), *github.labels]}
    return list(dict.fromkeys(known[name.lower()] for name in names))


def _placed(github, fields):
    """The assignees and the milestone that a request sets. One that does not exist fails the whole request."""
    placed = {}
    if "assignees" in fields:
        placed["assignees"] = [github.assignable(login) for login in fields["assignees"]]
        if None in placed["assignees"] or len(placed["assignees"]) > 10:
            raise Refusal(422, "Validation Failed")
    if "milestone" in fields:
        placed["milestone"] = next((m for m in github.milestones if m.number == fields["milestone"]), None)
        if fields["milestone"] is not None and placed["milestone"] is None:
            raise Refusal(422, "Validation Failed")
    return placed


@route("GET", "R/issues", "issues:read")
def list_issues(github, request):
    wanted, creator, since = (
        request.query.get("state", "open"),
        request.query.get("creator"),
        request.query.get("since"),
    )
    issues = [
        issue
        for issue in reversed(github.issues.values())
        if wanted in ("all", issue.state)
        and creator in (None, issue.author)
        and (since is None or (issue.updated or issue.at) >= since)
    ]
    return github.page(request, issues, shape=github.shapes.issue)


@route("GET", "/search/issues", "issues:read")
def search(github, request):
    asked = re.fullmatch(f'repo:{REPO} is:issue in:body "(.+)"', request.query["q"])
    if asked is None:
        raise Refusal(422, "Validation Failed")
    issues = [issue for issue in github.issues.values() if not issue.pull_request and asked[1] in issue.body]
    more = {"incomplete_results": False, "search_type": "lexical"}
    return github.page(request, issues, "items", lambda issue: github.shapes.issue(issue) | {"score": 1}, **more)


@route("POST", "R/issues", "issues:write")
def create_issue(github, request):
    fields = request.body
    if not 0 < len(fields["title"]) <= 256:
        raise Refusal(422, "Validation Failed")
    parent = _by_id(github, fields["parent_issue_id"]) if github.has_relations and "parent_issue_id" in fields else None
    if parent:
        _check_room(parent)
    issue = github.open_issue(
        fields["title"],
        checked_body(fields["body"]),
        request.holder.login,
        labels=_spelled(github, fields["labels"]),
        parent=parent,
        **_placed(github, fields),
    )
    if parent:
        parent.children.append(issue)
    return Reply(201, github.shapes.issue(issue))


@route("PATCH", "R/issues/{issue_number}", "issues:write")
def update_issue(github, request, number):
    issue = find_issue(github, number)
    body = checked_body(request.body.get("body", issue.body))
    if body != issue.body:
        issue.edits = issue.edits or [(issue.at, issue.author, issue.body)]
        issue.edits.append((github.timestamp(), request.holder.login, body))
    for name, value in (request.body | _placed(github, request.body)).items():
        setattr(issue, name, _spelled(github, value, issue) if name == "labels" else value)
    return Reply(body=github.shapes.issue(issue))


@route("GET", "R/issues/{issue_number}/timeline", "issues:read")
def timeline(github, request, number):
    issue, reference = find_issue(github, number), re.compile(rf"#{number}\b")
    sources = [other for other in github.issues.values() if not other.pull_request and reference.search(other.body)]
    comments = [
        github.shapes.comment(comment) | {"event": "commented", "actor": github.shapes.user(comment.author)}
        for comment in issue.comments
    ]
    mentions = [
        {
            "event": "cross-referenced",
            "created_at": other.at,
            "updated_at": other.at,
            "source": {"type": "issue", "issue": github.shapes.issue(other)},
        }
        for other in [*issue.mentioned_by, *sources]
    ]
    blank = {"id": 1, "node_id": "LE_1", "url": github.shapes.base}
    blank |= dict.fromkeys(["commit_id", "commit_url", "performed_via_github_app"])
    labellings = [
        blank
        | {"event": "labeled", "actor": github.shapes.user(by), "created_at": at}
        | {"label": {"name": name, "color": "ededed"}}
        for kind, by, at, name in issue.timeline
        if kind == "LabeledEvent"
    ]
    return github.page(request, sorted([*comments, *mentions, *labellings], key=lambda event: event["created_at"]))


@route("GET", "R/milestones", "issues:read")
def list_milestones(github, request):
    wanted = [m for m in github.milestones if request.query.get("state", "open") in ("all", m.state)]
    return github.page(request, wanted, shape=github.shapes.milestone)


@route("GET", "R/assignees/{assignee}", "issues:read")
def check_assignee(github, request, login):
    if not github.assignable(login):
        raise Refusal(404, "Not Found")
    return Reply(204)


@route("GET", "R/labels", "issues:read")
def list_labels(github, request):
    return github.page(request, [github.shapes.label(name) for name in github.labels])


@route("POST", "R/labels", "issues:write")
def create_label(github, request):
    if request.body["name"].lower() in map(str.lower, github.labels):
        raise Refusal(422, "Validation Failed")
    github.labels.append(request.body["name"])
    return Reply(201, github.shapes.label(request.body["name"]))


@route("POST", "R/issues/{issue_number}/labels", "issues:write")
def add_labels(github, request, number):
    issue = find_issue(github, number)
    added = [name for name in _spelled(github, request.body["labels"], issue) if name not in issue.labels]
    issue.timeline += [("LabeledEvent", request.holder.login, github.timestamp(), name) for name in added]
    issue.labels = [*issue.labels, *added]
    return _labels(github, issue)


@route("DELETE", "R/issues/{issue_number}/labels/{name}", "issues:write")
def remove_label(github, request, number, name):
    issue = find_issue(github, number)
    [name] = _spelled(github, [name], issue)
    if name not in issue.labels:
        raise Refusal(404, "Label does not exist")
    issue.labels.remove(name)
    issue.timeline.append(("UnlabeledEvent", request.holder.login, github.timestamp(), name))
    return _labels(github, issue)


@route("GET", "R/issues/{issue_number}/sub_issues", "issues:read")
def sub_issues(github, request, number):
    if not github.has_relations:
        raise Refusal(404, "Not Found")
    return github.page(request, find_issue(github, number).children, shape=github.shapes.issue)


@route("POST", "R/issues/{issue_number}/sub_issues", "issues:write")
def attach(github, request, number):
    parent, child = find_issue(github, number), _by_id(github, request.body["sub_issue_id"])
    if child.parent:
        raise Refusal(422, "Issue may not contain duplicate sub-issues and Sub issue may only have one parent")
    _check_room(parent)
    child.parent = parent
    parent.children.append(child)
    return Reply(201, github.shapes.issue(parent))


@route("DELETE", "R/issues/{issue_number}/sub_issue", "issues:write")
def detach(github, request, number):
    parent, child = find_issue(github, number), _by_id(github, request.body["sub_issue_id"])
    if child.parent is not parent:
        raise Refusal(404, "Not Found")
    child.parent = None
    parent.children.remove(child)
    return Reply(body=github.shapes.issue(parent))


@route("GET", "R/issues/{issue_number}/parent", "issues:read")
def get_parent(github, request, number):
    if not (parent := find_issue(github, number).parent):
        raise Refusal(404, "No parent issue found")
    return Reply(body=github.shapes.issue(parent))


@route("GET", "R/issues/{issue_number}/dependencies/blocked_by", "issues:read")
def blockers(github, request, number):
    if not github.has_relations:
        raise Refusal(404, "Not Found")
    return github.page(request, [github.shapes.issue(issue) for issue in find_issue(github, number).blocked_by])


@route("POST", "R/issues/{issue_number}/dependencies/blocked_by", "issues:write")
def block(github, request, number):
    issue, blocker = find_issue(github, number), _by_id(github, request.body["issue_id"])
    if blocker in issue.blocked_by:
        raise Refusal(422, "Target issue has already been taken")
    if len(issue.blocked_by) >= 50 or sum(blocker in other.blocked_by for other in github.issues.values()) >= 50:
        github.problems.append(f"more than 50 links at #{number}")
    issue.blocked_by.append(blocker)
    return Reply(201, github.shapes.issue(issue))


@route("DELETE", "R/issues/{issue_number}/dependencies/blocked_by/{issue_id}", "issues:write")
def unblock(github, request, number, blocker_id):
    issue, blocker = find_issue(github, number), _by_id(github, blocker_id)
    if blocker not in issue.blocked_by:
        raise Refusal(404, "Not Found")
    issue.blocked_by.remove(blocker)
    return Reply(body=github.shapes.issue(issue))
