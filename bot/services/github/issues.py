"""Issues, with their labels, assignees and milestones."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

from bot.domain import Issue, Milestone, Value
from bot.errors import WardmoteError
from bot.services.durable.steps import step_named
from bot.services.github.filed import FiledIssues
from bot.services.github.history import Labelling
from bot.services.github.http import Http
from bot.text.markers import IssueMarker


class Label(Value):
    """The definition of a label in a repository."""

    name: str
    color: str
    description: str


class Issues:
    """The issues of one repository."""

    def __init__(self, http: Http, repo_path: str, bots: Callable[[], Awaitable[frozenset[str]]]) -> None:
        self._http = http
        self._repo_path = repo_path
        self._path = f"{repo_path}/issues"
        self._bots = bots
        self._filed = FiledIssues(http, repo_path)
        self._listed: dict[int, list[Issue]] = {}
        """The issues that this process has seen filed for each parent, so that each new one needs no new listing."""

    @step_named("get")
    async def get(self, number: int) -> Issue | None:
        response = await self._http.request("GET", f"{self._path}/{number}", accept=(404, 410))
        return _issue(response.json()) if response.status == 200 else None

    async def all_open(self) -> list[Issue]:
        """Return the open issues, newest first and without pull requests."""
        listed = await self._http.pages(self._path, state="open", sort="created", direction="desc")
        # An issue that is opened meanwhile pushes another onto the next page too.
        return list({data["number"]: _issue(data) for data in listed if "pull_request" not in data}.values())

    @step_named("marked")
    async def marked(self, parent: int, *, thorough: bool = False) -> list[Issue]:
        """Return the issues with a marker that names this parent, oldest first, whoever wrote them.

        Be `thorough` where filing may have died, and left an issue that nothing leads to yet.
        """
        self._listed[parent] = [_issue(data) for data in await self._filed.of(parent, thorough=thorough)]
        return list(self._listed[parent])

    @step_named("marked_without_parent")
    async def marked_without_parent(self, login: str, words: str) -> list[Issue]:
        """Return the issues with a marker that names no parent: this login's, and others' that hold these words."""
        self._listed[0] = [_issue(data) for data in await self._filed.without_parent(login, words)]
        return list(self._listed[0])

    @step_named("create")
    async def create(
        self, marker: IssueMarker, title: str, body: str, labels: list[str], parent_id: int | None, **more: Any
    ) -> Issue:
        """File the issue with this marker's key, unless it is there already.

        `more` holds GitHub's other fields, such as `assignees` and a `milestone`'s number.
        """

        async def find() -> Issue | None:
            bots = await self._bots()
            known = self._listed.get(marker.parent)
            for issue in await self.marked(marker.parent, thorough=True) if known is None else known:
                found = IssueMarker.believed(issue, bots)
                if found and (found.parent, found.key) == (marker.parent, marker.key) and not found.retired:
                    return issue
            return None

        async def create() -> Issue:
            known = self._listed.pop(marker.parent)  # after a failure, only a new listing can tell
            fields = {"title": title, "body": marker.on(body), "labels": labels}
            parent = {"parent_issue_id": parent_id} if parent_id else {}
            issue = _issue((await self._http.once("POST", self._path, fields | parent | more)).json())
            self._listed[marker.parent] = [*known, issue]
            return issue

        return await self._http.find_or_create(find, create)

    @step_named("update")
    async def update(self, seen: Issue, fields: dict[str, Any]) -> Issue:
        """Overwrite an issue, unless a person changed it after it was `seen`, as they can while a run is down."""
        current = await self.get(seen.number)
        if current and current.body == fields["body"]:
            return self._remember(current)
        if current is None or _peoples_part(current) != _peoples_part(seen) or _is_reassigned(seen, current):
            raise WardmoteError(
                f"Someone changed #{seen.number} during this run, so it stopped. Type the command again."
            )
        return self._remember(_issue((await self._http.request("PATCH", f"{self._path}/{seen.number}", fields)).json()))

    def _remember(self, changed: Issue) -> Issue:
        """Put an issue in place of its older copy among those that were seen, and return it."""
        for parent, issues in self._listed.items():
            self._listed[parent] = [changed if issue.number == changed.number else issue for issue in issues]
        return changed

    @step_named("close")
    async def close(self, number: int) -> None:
        await self._http.request("PATCH", f"{self._path}/{number}", {"state": "closed", "state_reason": "completed"})

    @step_named("has_pull_request")
    async def has_pull_request(self, number: int) -> bool:
        """Return whether a pull request mentions the issue, or was linked to it in the sidebar."""
        return any(
            event.get("event") == "connected" or "pull_request" in (event.get("source") or {}).get("issue", {})
            for event in await self._http.pages(f"{self._path}/{number}/timeline")
        )

    @step_named("last_labelling")
    async def last_labelling(self, number: int, name: str) -> Labelling | None:
        """Return who last put this label on the issue, and when. Return None if its timeline does not say."""
        for event in reversed(await self._http.pages(f"{self._path}/{number}/timeline")):
            if event.get("event") == "labeled" and event["label"]["name"].lower() == name:
                return Labelling(label=name, by=(event["actor"] or {}).get("login", "ghost"), at=event["created_at"])
        return None

    @step_named("add_label")
    async def add_label(self, number: int, name: str) -> None:
        await self._http.request("POST", f"{self._path}/{number}/labels", {"labels": [name]})

    @step_named("remove_label")
    async def remove_label(self, number: int, name: str) -> None:
        await self._http.request("DELETE", f"{self._path}/{number}/labels/{quote(name, safe='')}", accept=(404,))

    @step_named("can_be_assigned")
    async def can_be_assigned(self, login: str) -> bool:
        """Return whether the repository's issues can be assigned to this login."""
        path = f"{self._repo_path}/assignees/{quote(login, safe='')}"
        return (await self._http.request("GET", path, accept=(404,))).status == 204

    @step_named("milestones")
    async def milestones(self) -> list[Milestone]:
        """Return the repository's milestones, open and closed."""
        return list(map(_milestone, await self._http.pages(f"{self._repo_path}/milestones", state="all")))

    @step_named("label_names")
    async def label_names(self) -> list[str]:
        """Return the names of the repository's labels, as it spells them."""
        return [label["name"] for label in await self._http.pages(f"{self._repo_path}/labels")]

    @step_named("define_labels")
    async def define_labels(self, labels: tuple[Label, ...]) -> None:
        """Create those of these labels that the repository lacks. GitHub refuses a second of the same name."""
        first_page = await self._http.pages(f"{self._repo_path}/labels", lambda last: True)
        known = {label["name"].lower() for label in first_page}
        for label in labels:
            if label.name.lower() not in known:
                await self._http.request("POST", f"{self._repo_path}/labels", label.model_dump(), accept=(422,))


def author_of(data: Any) -> str:
    """Return the login of an item's author, or `ghost`, as GitHub gives no user for an account that was deleted."""
    return str((data["user"] or {}).get("login", "ghost"))


def _peoples_part(issue: Issue) -> tuple[object, ...]:
    return issue.title, issue.body, issue.is_open, issue.assigned, set(issue.labels) - {"ready"}


def _is_reassigned(seen: Issue, current: Issue) -> bool:
    """Return whether an assigned issue has other assignees now. An earlier release stored no names to compare."""
    return bool(seen.assignees) and set(seen.assignees) != set(current.assignees)


def _milestone(data: Any) -> Milestone:
    return Milestone(number=data["number"], title=data["title"], is_open=data["state"] == "open")


def _issue(data: Any) -> Issue:
    return Issue(
        id=data["id"],
        number=data["number"],
        title=data["title"],
        body=data.get("body") or "",
        author=author_of(data),
        url=data["html_url"],
        is_pull_request="pull_request" in data,
        is_open=data["state"] == "open",
        not_planned=data.get("state_reason") in ("not_planned", "duplicate"),
        labels=tuple(label["name"].lower() for label in data["labels"]),
        assigned=bool(data.get("assignees")),
        comments=data["comments"],
        has_parent=bool(data.get("parent_issue_url")),
        children=(data.get("sub_issues_summary") or {}).get("total", 0),
        assignees=tuple(user["login"] for user in data.get("assignees") or () if user),
        milestone=_milestone(data["milestone"]) if data.get("milestone") else None,
        is_reopened=data.get("state_reason") == "reopened",
    )
