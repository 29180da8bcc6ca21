"""What only GraphQL tells: earlier versions of a text, who edited it, and links made in the sidebar."""

from typing import Any

from bot.domain import CHECK_NAME, IssueRef, Value
from bot.errors import GitHubError
from bot.services.durable.steps import step_named
from bot.services.github.http import Http

MOST_KEPT = 100
"""How many versions of a text GitHub keeps (the original and the newest 99), and how many like events are read."""

_RECENT_COMMITS = 5
_COMMIT = f'{{ oid status {{ context(name: "{CHECK_NAME}") {{ state }} }} }}'
_ACTOR = "{ __typename login }"
_EDITS = f"userContentEdits(first: 100) {{ nodes {{ editedAt deletedAt diff editor {_ACTOR} }} }}"
_LABEL = f"{{ createdAt label {{ name }} actor {_ACTOR} }}"
_ISSUE = "{ number repository { nameWithOwner } }"
_PULL = "{ number state repository { nameWithOwner } }"

_OF_PULL = f"""query Pull($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ item: pullRequest(number: $number) {{
    {_EDITS}
    closingIssuesReferences(first: 100) {{ nodes {_ISSUE} }}
    commits(last: 100) {{ nodes {{ commit {_COMMIT} }} }}
    labels: timelineItems(last: 100, itemTypes: [LABELED_EVENT]) {{ nodes {{ ... on LabeledEvent {_LABEL} }} }}
    pushes: timelineItems(last: 10, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {{
      nodes {{ ... on HeadRefForcePushedEvent {{ beforeCommit {_COMMIT} }} }}
    }}
    unlinked: timelineItems(last: 100, itemTypes: [DISCONNECTED_EVENT]) {{
      nodes {{ ... on DisconnectedEvent {{ source {{ ... on Issue {_ISSUE} }} subject {{ ... on Issue {_ISSUE} }} }} }}
    }}
  }} }}
}}"""
_OF_ISSUE = f"""query Issue($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ item: issue(number: $number) {{
    title body {_EDITS}
    renames: timelineItems(last: {MOST_KEPT}, itemTypes: [RENAMED_TITLE_EVENT]) {{
      nodes {{ ... on RenamedTitleEvent {{ createdAt previousTitle currentTitle actor {_ACTOR} }} }}
    }}
    deletions: timelineItems(last: {MOST_KEPT}, itemTypes: [COMMENT_DELETED_EVENT]) {{
      nodes {{ ... on CommentDeletedEvent {{ actor {_ACTOR} deletedCommentAuthor {_ACTOR} }} }}
    }}
    labels: timelineItems(last: {MOST_KEPT}, itemTypes: [UNLABELED_EVENT]) {{
      nodes {{ ... on UnlabeledEvent {_LABEL} }}
    }}
  }} }}
}}"""
_MENTIONS = f"""query Mentions($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ item: issue(number: $number) {{
    closedByPullRequestsReferences(first: 100) {{ nodes {_PULL} }}
    timelineItems(last: 100, itemTypes: [CROSS_REFERENCED_EVENT]) {{
      nodes {{ ... on CrossReferencedEvent {{ source {{ ... on PullRequest {_PULL} }} }} }}
    }}
  }} }}
}}"""
_OF_COMMENTS = f"query Comments($ids: [ID!]!) {{ nodes(ids: $ids) {{ ... on IssueComment {{ id {_EDITS} }} }} }}"


class Revision(Value):
    """One version of the text of an issue, a pull request or a comment."""

    at: str
    by: str
    text: str | None
    """The whole text, or None if someone deleted it from the history."""


class Labelling(Value):
    """An event in which someone added or removed a label."""

    label: str
    by: str
    at: str


class Rename(Value):
    """An event in which someone changed an issue's title."""

    at: str
    by: str
    before: str
    after: str


class Deletion(Value):
    """An event in which someone deleted a comment."""

    by: str
    author: str


class IssueHistory(Value):
    """The versions of an issue's text and title, and the labels and comments that were taken off it."""

    revisions: tuple[Revision, ...]
    """The versions of the text, oldest first, with the original. A text that was never edited has none."""
    unlabelled: tuple[Labelling, ...]
    renames: tuple[Rename, ...] = ()
    deletions: tuple[Deletion, ...] = ()
    current: tuple[str, str] | None = None
    """The title and the body, from the same answer as their history, so that they hold no edit which it lacks."""


class PullHistory(Value):
    """The versions of a pull request's text, the labels that it was given, its linked issues and its recent heads."""

    revisions: tuple[Revision, ...]
    labelled: tuple[Labelling, ...]
    closes: tuple[IssueRef, ...]
    unlinked: tuple[IssueRef, ...]
    """The issues that someone has unlinked from it in the sidebar."""
    commits: tuple[str, ...]
    """A few commits that were its head, or may have been, the likeliest first."""
    pending: tuple[str, ...] = ()
    """Its commits, and the heads that were pushed over, on which the check's commit status is pending."""


class EditHistory:
    """The history of one repository's issues, pull requests and comments."""

    def __init__(self, http: Http, repo: str) -> None:
        self._http = http
        self._repo = repo

    @step_named("of_pull")
    async def of_pull(self, number: int) -> PullHistory:
        pull = await self._item(_OF_PULL, number)
        ends = (event[end] for event in _nodes(pull["unlinked"]) for end in ("source", "subject"))
        replaced = [event["beforeCommit"] for event in _nodes(pull["pushes"])]
        commits = [node["commit"] for node in reversed(_nodes(pull["commits"]))]
        return PullHistory(
            revisions=_revisions(pull),
            labelled=_labellings(pull),
            closes=tuple(map(_ref, _nodes(pull["closingIssuesReferences"]))),
            unlinked=tuple(map(_ref, filter(None, ends))),
            commits=tuple(commit["oid"] for commit in [*replaced[-1:], *commits[:_RECENT_COMMITS]] if commit),
            pending=tuple(dict.fromkeys(commit["oid"] for commit in [*replaced, *commits] if _is_pending(commit))),
        )

    @step_named("of_issue")
    async def of_issue(self, number: int) -> IssueHistory:
        issue = await self._item(_OF_ISSUE, number)
        renames = (
            Rename(at=e["createdAt"], by=login_of(e["actor"]), before=e["previousTitle"], after=e["currentTitle"])
            for e in _nodes(issue["renames"])
        )
        deletions = (
            Deletion(by=login_of(e["actor"]), author=login_of(e["deletedCommentAuthor"]))
            for e in _nodes(issue["deletions"])
        )
        return IssueHistory(
            revisions=_revisions(issue),
            unlabelled=_labellings(issue),
            renames=tuple(renames),
            deletions=tuple(deletions),
            current=(issue["title"], issue["body"]),
        )

    @step_named("of_comments")
    async def of_comments(self, node_ids: list[str]) -> dict[str, tuple[Revision, ...]]:
        """Return the versions of each comment, by its node id. A comment that was deleted meanwhile is left out."""
        found: dict[str, tuple[Revision, ...]] = {}
        for start in range(0, len(node_ids), 100):
            data = await self._http.graphql(_OF_COMMENTS, ids=node_ids[start : start + 100])
            found |= {comment["id"]: _revisions(comment) for comment in _nodes(data)}
        return found

    @step_named("open_pulls_about")
    async def open_pulls_about(self, number: int) -> list[int]:
        """Return the numbers of this repository's open pull requests that mention an issue, or were linked to it."""
        issue = await self._item(_MENTIONS, number)
        mentions = (event["source"] for event in _nodes(issue["timelineItems"]))
        pulls = filter(None, [*_nodes(issue["closedByPullRequestsReferences"]), *mentions])
        return sorted({p["number"] for p in pulls if p["state"] == "OPEN" and _ref(p).repo == self._repo.lower()})

    async def _item(self, query: str, number: int) -> Any:
        owner, name = self._repo.split("/")
        data = await self._http.graphql(query, owner=owner, name=name, number=number)
        if item := (data["repository"] or {}).get("item"):
            return item
        raise GitHubError(f"The history of `{self._repo}#{number}` cannot be read.")


def _nodes(connection: Any) -> list[Any]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def _is_pending(commit: Any) -> bool:
    context = commit and commit["status"] and commit["status"]["context"]
    return bool(context) and context["state"] == "PENDING"


def _ref(node: Any) -> IssueRef:
    return IssueRef(repo=node["repository"]["nameWithOwner"].lower(), number=node["number"])


def login_of(actor: Any) -> str:
    """Return an actor's login as the REST API spells it."""
    if not actor:
        return "ghost"
    login: str = actor["login"]
    return f"{login}[bot]" if actor["__typename"] == "Bot" else login


def _revisions(node: Any) -> tuple[Revision, ...]:
    edits = _nodes(node["userContentEdits"])[::-1]
    edits.sort(key=lambda edit: edit["editedAt"])  # GitHub gives the newest first, but does not promise to
    # Despite its name, `diff` is the whole text.
    return tuple(
        Revision(
            at=edit["editedAt"], by=login_of(edit["editor"]), text=None if edit["deletedAt"] else edit["diff"] or ""
        )
        for edit in edits
    )


def _labellings(node: Any) -> tuple[Labelling, ...]:
    return tuple(
        Labelling(label=event["label"]["name"].lower(), by=login_of(event["actor"]), at=event["createdAt"])
        for event in _nodes(node["labels"])
    )
