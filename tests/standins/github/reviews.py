"""Comments on a pull request's lines, their threads, and the run that relays a review to the default branch."""

import json

from tests.standins.github import checks
from tests.standins.github.conversation import add_reaction, checked_body
from tests.standins.github.pulls import find_pull
from tests.standins.github.server import Refusal, route
from tests.standins.loopback import Reply


def comment_on_lines(pull, by, body, path="", first=1, last=None, *, reply_to=None):
    """Comment on lines of a file at the head, or reply to such a comment, and give the event."""
    if reply_to:
        remark = _reply(pull, by, body, reply_to)
    else:
        last = last or first
        pull.remark(by, path, last, body)
        remark, lines = pull.remarks[-1], pull.github.commits[pull.head].files[path].splitlines()
        remark["diff_hunk"] = "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines[:last])])
        remark |= dict.fromkeys(["start_line", "original_start_line"], first if first < last else None)
        remark |= {"original_line": last, "side": "RIGHT", "start_side": "RIGHT", "position": 1, "original_position": 1}
        remark |= {"pull_request_url": pull.shape()["url"], "reactions": pull.github.shapes.reactions(remark["url"])}
    return _event(pull, by, {"action": "created", "comment": dict(remark)})


def edit_on_lines(pull, remark, body, by):
    changes = {"body": {"from": remark["body"]}}
    remark |= {"body": body, "updated_at": pull.github.timestamp()}
    return _event(pull, by, {"action": "edited", "comment": dict(remark), "changes": changes})


def edit_review(pull, review, body, by):
    payload = {"action": "edited", "changes": {"body": {"from": review["body"]}}, "pull_request": pull.shape()}
    review["body"] = body
    return pull.github.event("pull_request_review", None, by, payload | {"review": dict(review)})


def relayed(pull, event, **title):
    """The end of the run of `wardmote-reviews.yml` that a review's event starts."""
    github, (name, payload) = pull.github, event
    title = {"pull": pull.number, "id": (payload.get("comment") or payload["review"])["id"]} | title
    ended = checks.workflow(github, pull.head, "skipped", path="wardmote-reviews.yml", again=True, event=name)
    ended[1]["workflow_run"] |= {"display_title": json.dumps(title), "actor": payload["sender"]}
    return ended


def relayed_merge(pull):
    """The end of the run of `wardmote-reviews.yml` that closing a pull request starts."""
    ended = checks.workflow(pull.github, pull.head, "skipped", path="wardmote-reviews.yml", again=True)
    ended[1]["workflow_run"]["display_title"] = json.dumps({"pull": pull.number, "id": 0})
    return ended


def _event(pull, by, payload):
    return pull.github.event("pull_request_review_comment", None, by, payload | {"pull_request": pull.shape()})


def _reply(pull, by, body, first):
    github = pull.github
    own = {"id": next(github.ids), "in_reply_to_id": first["id"], "user": github.shapes.user(by), "body": body}
    pull.remarks.append(first | own | dict.fromkeys(["created_at", "updated_at"], github.timestamp()))
    return pull.remarks[-1]


def _as_asked(github, request, post):
    """GitHub's description of these posts requires `body`, so it stays beside any `body_html`."""
    return post | github.attachments.as_asked(request, dict(post))


def _find(github, comment_id):
    for issue in github.issues.values():
        for remark in issue.pull.remarks if issue.pull else ():
            if remark["id"] == int(comment_id):
                return issue.pull, remark
    raise Refusal(404, "Not Found")


@route("GET", "R/pulls/{pull_number}/reviews/{review_id}", "pull_requests:read")
def get_review(github, request, number, review_id):
    for review in find_pull(github, number).reviews:
        if review["id"] == int(review_id):
            return Reply(body=_as_asked(github, request, review))
    raise Refusal(404, "Not Found")


@route("GET", "R/pulls/comments/{comment_id}", "pull_requests:read")
def get_remark(github, request, comment_id):
    return Reply(body=_as_asked(github, request, _find(github, comment_id)[1]))


@route("GET", "R/pulls/{pull_number}/comments", "pull_requests:read")
def list_remarks(github, request, number):
    remarks = [dict(r) for r in find_pull(github, number).remarks if r["updated_at"] >= request.query.get("since", "")]
    is_reversed = "sort" in request.query and request.query.get("direction") == "desc"
    return github.page(request, remarks[::-1] if is_reversed else remarks)


@route("POST", "R/pulls/{pull_number}/comments/{comment_id}/replies", "pull_requests:write")
def reply(github, request, number, comment_id):
    pull, first = _find(github, comment_id)
    if "in_reply_to_id" in first or pull.number != int(number):
        github.problems.append("a reply must name the first comment of a thread on its own pull request")
    return Reply(201, dict(_reply(pull, request.holder.login, checked_body(request.body["body"]), first)))


@route("PATCH", "R/pulls/comments/{comment_id}", "pull_requests:write")
def edit_remark(github, request, comment_id):
    _, remark = _find(github, comment_id)
    remark |= {"body": checked_body(request.body["body"]), "updated_at": github.timestamp()}
    return Reply(body=dict(remark))


@route("POST", "R/pulls/comments/{comment_id}/reactions", "pull_requests:write")
def react(github, request, comment_id):
    pull, remark = _find(github, comment_id)
    return add_reaction(github, request, pull.reactions.setdefault(remark["id"], []))
