"""GraphQL: the stand-in's state as a graph, and a walk that selects from it what a query asks for."""

import re

import graphql
from graphql.utilities import value_from_ast_untyped

from tests.standins.github.code import ancestry
from tests.standins.github.server import REPO, route
from tests.standins.loopback import Reply


def rename_event(github, issue, title, by):
    changes = {"title": {"from": issue.title}}
    issue.updated = github.timestamp()
    issue.timeline.append(("RenamedTitleEvent", by, issue.updated, (issue.title, title)))
    issue.title = title
    return github.event("issues", issue, by, {"action": "edited", "changes": changes})


@route("POST", "/graphql")
def query(github, request):
    [operation] = graphql.parse(request.body["query"]).definitions
    comments = {f"IC_{c.id}": c for issue in github.issues.values() for c in issue.comments}

    def item(is_pull):
        def find(number):
            issue = github.issues[number]
            return _issue(github, issue) if bool(issue.pull) == is_pull else None

        return find

    root = {
        "repository": lambda owner, name: {"issue": item(False), "pullRequest": item(True)},
        "nodes": lambda ids: [_comment(github, comments[id_]) if id_ in comments else None for id_ in ids],
    }
    return Reply(body={"data": _select(root, operation.selection_set, request.body["variables"])})


def _select(value, selections, variables):
    if isinstance(value, list):
        return [_select(item, selections, variables) for item in value]
    if value is None or selections is None:
        return value
    found = {}
    for part in selections.selections:
        if isinstance(part, graphql.InlineFragmentNode):
            if part.type_condition.name.value == value["__typename"]:
                found |= _select(value, part.selection_set, variables)
            continue
        field = value[part.name.value]
        arguments = {a.name.value: value_from_ast_untyped(a.value, variables) for a in part.arguments or ()}
        resolved = field(**arguments) if callable(field) else field
        found[(part.alias or part.name).value] = _select(resolved, part.selection_set, variables)
    return found


def _connection(nodes):
    def page(first=None, last=None, itemTypes=None):
        types = [name.replace("_", "") for name in itemTypes or ()]
        wanted = [node for node in nodes() if not types or node["__typename"].upper() in types]
        return {"nodes": wanted[:first] if first else wanted[-last:]}

    return page


def _actor(login):
    return {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def _edits(edited):
    """GitHub keeps a hundred versions: the original, and the newest."""
    return _connection(
        lambda: [
            {"editedAt": at, "editor": _actor(by), "diff": text, "deletedAt": at if text is None else None}
            for at, by, text in reversed(edited.edits[:1] + edited.edits[1:][-99:])
        ]
    )


def _comment(github, comment):
    return {
        "__typename": "IssueComment",
        "id": f"IC_{comment.id}",
        "fullDatabaseId": str(comment.id),
        "url": lambda: github.shapes.comment(comment)["html_url"],
        "author": _actor(comment.author),
        "body": comment.body,
        "createdAt": comment.created,
        "updatedAt": comment.updated,
        "userContentEdits": _edits(comment),
    }


def _commit(github, id_):
    states = {status["context"]: {"state": status["state"].upper()} for on, status in github.statuses if on == id_}
    return {"oid": id_, "status": {"context": lambda name: states.get(name)} if states else None}


def _issue(github, issue):
    def event(kind, by, at, subject):
        return {"__typename": kind, "actor": _actor(by), "createdAt": at, "label": {"name": subject}} | {
            "beforeCommit": lambda: _commit(github, subject),
            "deletedCommentAuthor": lambda: _actor(subject),
            "previousTitle": lambda: subject[0],
            "currentTitle": lambda: subject[1],
            "source": lambda: _issue(github, issue),
            "subject": lambda: _issue(github, subject),
        }

    def timeline():
        mentions = [
            {"__typename": "CrossReferencedEvent", "source": _issue(github, other)} for other in issue.mentioned_by
        ]
        return [*mentions, *(event(*entry) for entry in issue.timeline)]

    def closes(pull):
        plain = re.findall(r"(?m)^Closes #(\d+)", pull.issue.body) if pull.base == "main" else []
        return [*pull.sidebar, *(github.issues[int(n)] for n in plain if int(n) in github.issues)]

    def closed_by(includeClosedPrs=False, **paging):
        pulls = [other.pull for other in github.issues.values() if other.pull and issue in closes(other.pull)]
        wanted = [pull for pull in pulls if includeClosedPrs or pull.issue.state == "open"]
        return _connection(lambda: [_issue(github, pull.issue) for pull in wanted])(**paging)

    def commits():
        return [{"commit": _commit(github, id_)} for id_ in list(ancestry(github, issue.pull.head))[-2::-1]]

    return {
        "__typename": "PullRequest" if issue.pull else "Issue",
        "number": issue.number,
        "title": issue.title,
        "body": issue.body,
        "state": "MERGED" if issue.pull and issue.pull.merged else issue.state.upper(),
        "isDraft": bool(issue.pull and issue.pull.draft),
        "repository": {"nameWithOwner": REPO},
        "userContentEdits": _edits(issue),
        "timelineItems": _connection(timeline),
        "closingIssuesReferences": _connection(lambda: [_issue(github, other) for other in closes(issue.pull)]),
        "closedByPullRequestsReferences": closed_by,
        "comments": _connection(lambda: [_comment(github, comment) for comment in issue.comments]),
        "commits": _connection(commits),
    }
