"""What only GraphQL tells: earlier versions of a text, who edited it, and links made in the sidebar."""

from typing import Any

from bot.domain import IssueRef, Value
from bot.errors import GitHubError
from bot.services.durable.steps import step_named
from bot.services.github.http import Http

_ACTOR = "{ __typename login }"
_EDITS = f"userContentEdits(first: 100) {{ nodes {{ editedAt deletedAt diff editor {_ACTOR} }} }}"
_LABEL = f"{{ createdAt label {{ name }} actor {_ACTOR} }}"
_ISSUE = "{ number repository { nameWithOwner } }"
_PULL = "{ number state repository { nameWithOwner } }"

_OF_PULL = f"""query Pull($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ item: pullRequest(number: $number) {{
    {_EDITS}
    closingIssuesReferences(first: 100) {{ nodes {_ISSUE} }}
    commits(last: 5) {{ nodes {{ commit {{ oid }} }} }}
    labels: timelineItems(last: 100, itemTypes: [LABELED_EVENT]) {{ nodes {{ ... on LabeledEvent {_LABEL} }} }}
    pushes: timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {{
      nodes {{ ... on HeadRefForcePushedEvent {{ beforeCommit {{ oid }} }} }}
    }}
    unlinked: timelineItems(last: 100, itemTypes: [DISCONNECTED_EVENT]) {{
      nodes {{ ... on DisconnectedEvent {{ source {{ ... on Issue {_ISSUE} }} subject {{ ... on Issue {_ISSUE} }} }} }}
    }}
  }} }}
}}"""
_OF_ISSUE = f"""query Issue($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{ item: issue(number: $number) {{
    {_EDITS}
    labels: timelineItems(last: 100, itemTypes: [UNLABELED_EVENT]) {{ nodes {{ ... on UnlabeledEvent {_LABEL} }} }}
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


class IssueHistory(Value):
    """The versions of an issue's text, and the labels that were taken off it."""

    revisions: tuple[Revision, ...]
    """The versions of the text, oldest first, with the original. A text that was never edited has none."""
    unlabelled: tuple[Labelling, ...]


class PullHistory(Value):
    """The versions of a pull request's text, the labels that it was given, its linked issues and its recent heads."""

    revisions: tuple[Revision, ...]
    labelled: tuple[Labelling, ...]
    closes: tuple[IssueRef, ...]
    unlinked: tuple[IssueRef, ...]
    """The issues that someone has unlinked from it in the sidebar."""
    commits: tuple[str, ...]
    """A few commits that were its head, or may have been, the likeliest first."""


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
        commits = [*replaced, *(node["commit"] for node in reversed(_nodes(pull["commits"])))]
        return PullHistory(
            revisions=_revisions(pull),
            labelled=_labellings(pull),
            closes=tuple(map(_ref, _nodes(pull["closingIssuesReferences"]))),
            unlinked=tuple(map(_ref, filter(None, ends))),
            commits=tuple(commit["oid"] for commit in commits if commit),
        )

    @step_named("of_issue")
    async def of_issue(self, number: int) -> IssueHistory:
        issue = await self._item(_OF_ISSUE, number)
        return IssueHistory(revisions=_revisions(issue), unlabelled=_labellings(issue))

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


def _ref(node: Any) -> IssueRef:
    return IssueRef(repo=node["repository"]["nameWithOwner"].lower(), number=node["number"])


def _login(actor: Any) -> str:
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
        Revision(at=edit["editedAt"], by=_login(edit["editor"]), text=None if edit["deletedAt"] else edit["diff"] or "")
        for edit in edits
    )


def _labellings(node: Any) -> tuple[Labelling, ...]:
    return tuple(
        Labelling(label=event["label"]["name"].lower(), by=_login(event["actor"]), at=event["createdAt"])
        for event in _nodes(node["labels"])
    )
