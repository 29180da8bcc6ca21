"""A repository's issues as an inbox."""

from bot.config import Taxonomy
from bot.domain import Issue, Thread
from bot.services.durable.steps import step_named
from bot.services.github.issues import Label
from bot.services.github.repo import Repo
from bot.services.inbox import Item, Untriaged
from bot.text.context import excerpt
from bot.text.markers import IssueMarker
from bot.text.secrets import redact

_DESCRIPTION_CHARACTERS = 100  # GitHub refuses a longer one


class IssueInbox:
    """The `Inbox` of a repository's open issues."""

    def __init__(self, repo: Repo, taxonomy: Taxonomy) -> None:
        self._repo = repo
        self._taxonomy = taxonomy
        self._vouched: dict[str, bool] = {}
        self._listed: dict[int, Issue] = {}
        self._defined: set[str] = set()

    @step_named("backlog")
    async def backlog(self, limit: int) -> Untriaged:
        waiting = [issue for issue in await self._repo.issues.all_open() if not await self._exemption(issue)]
        self._listed = {issue.number: issue for issue in waiting[:limit]}
        return Untriaged(next=tuple(self._listed), size=len(waiting))

    @step_named("exemption")
    async def exemption(self, item: int) -> str:
        """Return the reason why this issue is not to be triaged, or an empty string if there is none."""
        issue = await self._repo.issues.get(item)
        self._listed = {item: issue} if issue else {}
        return await self._exemption(issue)

    @step_named("read")
    async def read(self, item: int, tokens: int) -> Item | None:
        issue = self._listed.get(item) or await self._repo.issues.get(item)
        if issue is None or await self._exemption(issue):
            return None
        comments = await self._repo.comments.on(item) if issue.comments else ()
        thread = Thread(issue=issue, comments=comments, bots=await self._repo.bots())
        text = f"Opened by {issue.author}\n{redact(excerpt(thread, tokens).text)}"
        return Item(id=item, title=issue.title, text=text, sender=issue.author, url=issue.url)

    @step_named("add_label")
    async def add_label(self, item: int, label: str) -> bool:
        issue = await self._repo.issues.get(item)  # a person's choice while the model was thinking stands
        if issue is None or self._labels(issue):
            return issue is not None and label in self._labels(issue)
        if label not in self._defined:
            color = "d93f0b" if self._taxonomy.calls_for_action(label) else "c5def5"
            description = " ".join(self._taxonomy.labels[label].split())[:_DESCRIPTION_CHARACTERS]
            await self._repo.issues.define_labels((Label(name=label, color=color, description=description),))
            self._defined.add(label)
        await self._repo.issues.add_label(item, label)
        return True

    def _labels(self, issue: Issue) -> list[str]:
        return [label for name in issue.labels if (label := self._taxonomy.spelt(name))]

    async def _exemption(self, issue: Issue | None) -> str:
        if issue is None:
            return "it does not exist"
        if issue.is_pull_request:
            return "it is a pull request"
        if labels := self._labels(issue):
            return f"it has the label `{labels[0]}`"
        if IssueMarker.read(issue.body) is None:
            return ""
        if issue.author not in self._vouched:
            self._vouched[issue.author] = await self._repo.vouches(issue.author)
        return "Wardmote filed it" if self._vouched[issue.author] else ""
