"""How commits relate. GitHub is asked, as a clone has no history to tell it from."""

from urllib.parse import quote

from bot.domain import Value
from bot.services.durable.steps import step_named
from bot.services.github.http import Http


class Comparison(Value):
    """A commit, as seen from a base."""

    fork: str
    """The commit at which the head left the base."""
    head: str
    messages: tuple[str, ...]
    """The messages of the commits since then, as far as GitHub lists them."""


class Commits:
    """The comparisons of one repository."""

    def __init__(self, http: Http, repo_path: str) -> None:
        self._http = http
        self._path = f"{repo_path}/compare"

    async def compare(self, base: str, head: str) -> Comparison:
        """Return where the commit `head` left a branch or a commit, and what has been committed since."""
        data = (await self._http.request("GET", f"{self._path}/{quote(base)}...{head}")).json()
        messages = tuple(commit["commit"]["message"] for commit in data["commits"])
        return Comparison(fork=data["merge_base_commit"]["sha"], head=head, messages=messages)

    @step_named("find_in")
    async def find_in(self, branch: str, commit: str) -> str | None:
        """Return the whole id of a commit, which may be abbreviated, if it is part of the branch."""
        found = await self._http.request("GET", f"{self._path}/{quote(branch)}...{commit}", accept=(404,))
        if found.status == 404 or found.json()["ahead_by"]:
            return None
        return str(found.json()["merge_base_commit"]["sha"])
