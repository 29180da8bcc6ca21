"""Routes for reading an issue, and for its comments and reactions."""

from tests.standins.github.server import Refusal, require, route
from tests.standins.loopback import Reply


def find_issue(github, number):
    if int(number) not in github.issues:
        raise Refusal(404, "Not Found")
    return github.issues[int(number)]


def checked_body(body):
    if len(body) > 65_536:
        raise Refusal(422, "Body is too long (maximum is 65536 characters)")
    return body


def _find_comment(github, request, comment_id):
    for issue in github.issues.values():
        for comment in issue.comments:
            if comment.id == int(comment_id):
                _may_write(request, issue)
                return comment
    raise Refusal(404, "Not Found")


def _may_write(request, issue):
    require(request.holder, "pull_requests:write" if issue.pull_request else "issues:write")


@route("GET", "R/issues/{issue_number}", "issues:read")
def get_issue(github, request, number):
    return Reply(body=github.attachments.as_asked(request, github.shapes.issue(find_issue(github, number))))


@route("GET", "R/issues/comments/{comment_id}", "issues:read")
def get_comment(github, request, comment_id):
    for issue in github.issues.values():
        for comment in issue.comments:
            if comment.id == int(comment_id):
                return Reply(body=github.attachments.as_asked(request, github.shapes.comment(comment)))
    raise Refusal(404, "Not Found")


@route("GET", "R/issues/{issue_number}/comments", "issues:read")
def list_comments(github, request, number):
    comments = [c for c in find_issue(github, number).comments if c.updated >= request.query.get("since", "")]
    return github.page(request, [github.shapes.comment(comment) for comment in comments])


@route("POST", "R/issues/{issue_number}/comments")
def create_comment(github, request, number):
    issue = find_issue(github, number)
    _may_write(request, issue)
    comment = github.add_comment(issue, request.holder.login, checked_body(request.body["body"]))
    return Reply(201, github.shapes.comment(comment))


@route("PATCH", "R/issues/comments/{comment_id}")
def edit_comment(github, request, comment_id):
    comment = _find_comment(github, request, comment_id)
    github.edit_comment(comment, checked_body(request.body["body"]), request.holder.login)
    return Reply(body=github.shapes.comment(comment))


@route("POST", "R/issues/comments/{comment_id}/reactions")
def react(github, request, comment_id):
    return add_reaction(github, request, _find_comment(github, request, comment_id).reactions)


@route("POST", "R/issues/{issue_number}/reactions", "issues:write")
def react_to_issue(github, request, number):
    return add_reaction(github, request, find_issue(github, number).reactions)


def add_reaction(github, request, reactions):
    content = request.body["content"]
    known = content in reactions
    reactions += [] if known else [content]
    shape = {"id": 1, "node_id": "RE_1", "content": content, "created_at": github.timestamp()}
    return Reply(200 if known else 201, shape | {"user": github.shapes.user(request.holder.login)})
