"""One repository on GitHub, as one run sees it."""

import base64
from typing import IO
from urllib.parse import quote

from bot.domain import ACTIONS_BOT, Access, Thread, Value
from bot.errors import UsageError
from bot.services.github.auth import Account
from bot.services.github.checks import Checks
from bot.services.github.comments import Comments
from bot.services.github.diffs import Diffs
from bot.services.github.feedback import Feedback
from bot.services.github.history import History
from bot.services.github.http import Http
from bot.services.github.issues import Issues
from bot.services.github.jobs import Jobs
from bot.services.github.proposals import Proposals
from bot.services.github.pulls import Pulls
from bot.services.github.relations import Relations
from bot.services.github.statuses import Statuses
from bot.settings import Settings

_ACCESS = {"admin": Access.WRITE, "write": Access.WRITE, "read": Access.READ}


class Home(Value):
    url: str
    branch: str
    """The default one."""
    clone_url: str = ""


class Repo:
    def __init__(self, settings: Settings, name: str, account: Account) -> None:
        self.name = name
        self._path = f"/repos/{name}"
        self._settings = settings
        self._account = account
        self._app = settings.app_login
        self._http = Http(settings.github_api_url, account, account.pacer)
        self.issues = Issues(self._http, self._path, self.bots)
        self.relations = Relations(self._http, self._path)
        self.comments = Comments(self._http, self._path, self.bots)
        self.pulls = Pulls(self._http, self._path)
        self.diffs = Diffs(self._http, self._path)
        self.checks = Checks(self._http, self._path, self.login, settings.workflow_ref)
        self.statuses = Statuses(self._http, self._path, self.checks)
        self.proposals = Proposals(self._http, name)
        self.jobs = Jobs(self._http, self._path, self.login)
        self.feedback = Feedback(self._http, self._path)
        self.history = History(self._http, name)

    def other(self, name: str) -> "Repo":
        """Another repository, as far as the same account can see it."""
        return self if name.lower() == self.name.lower() else Repo(self._settings, name, self._account)

    async def home(self) -> Home:
        data = (await self._http.request("GET", self._path)).json()
        return Home(url=data["html_url"], branch=data["default_branch"], clone_url=data["clone_url"])

    async def names_in(self, folder: str, commit: str) -> list[str]:
        path = f"{self._path}/contents/{quote(folder)}"
        response = await self._http.request("GET", path, query={"ref": commit}, accept=(404,))
        if response.status == 200 and not isinstance(response.json(), list):
            raise UsageError(f"`{folder}` is a file, where a folder is needed.")
        return [entry["name"] for entry in response.json()] if response.status == 200 else []

    async def listing(self, folder: str, commit: str) -> dict[str, bool]:
        """Each name, with whether it is a folder. Nothing, unless `folder` is one."""
        path = f"{self._path}/contents/{quote(folder)}"
        entries = (await self._http.request("GET", path, query={"ref": commit}, accept=(404,))).json()
        return {entry["name"]: entry["type"] == "dir" for entry in entries} if isinstance(entries, list) else {}

    async def is_private(self) -> bool:
        """True also for one that cannot be seen."""
        return bool((await self._http.request("GET", self._path, accept=(403, 404))).json().get("private", True))

    async def is_known_private(self) -> bool:
        return (await self._http.request("GET", self._path)).json().get("private") is True

    async def required_checks(self) -> set[str]:
        """On the default branch, by a ruleset or by branch protection."""
        branch = quote((await self.home()).branch)
        rules = await self._http.request(
            "GET", f"{self._path}/rules/branches/{branch}", query={"per_page": 100}, accept=(403, 404)
        )
        protection = (
            (await self._http.request("GET", f"{self._path}/branches/{branch}", accept=(404,)))
            .json()
            .get("protection", {})
        )
        listed = (
            (rule.get("parameters", {}).get("required_status_checks", ()) for rule in rules.json())
            if rules.status == 200
            else ()
        )
        return {check["context"] for checks in listed for check in checks} | set(
            protection.get("required_status_checks", {}).get("contexts", ())
        )

    async def token(self) -> str:
        """For git. It must never be the result of a step."""
        return await self._account.token()

    async def login(self) -> str:
        return await self._account.login()

    async def bots(self) -> frozenset[str]:
        """The accounts whose markers are believed."""
        return frozenset({await self._account.login(), self._app or ACTIONS_BOT, ACTIONS_BOT})

    async def access(self, login: str) -> Access:
        """Asked of the collaborator API, as `author_association` knows nothing of teams or private members."""
        path = f"{self._path}/collaborators/{quote(login, safe='')}/permission"
        response = await self._http.request("GET", path, accept=(404,))
        return _ACCESS.get(response.json().get("permission"), Access.NONE)

    async def vouches(self, login: str) -> bool:
        """Whether this is Wardmote, or a person with write access, as whom it acts from a terminal."""
        return login in await self.bots() or await self.access(login) >= Access.WRITE

    async def thread(self, number: int) -> Thread:
        issue = await self.issues.get(number)
        if issue is None:
            raise UsageError(f"`{self.name}` has no issue {number}, or the token cannot see it.")
        return Thread(issue=issue, comments=await self.comments.on(number), bots=await self.bots())

    async def commit(self, ref: str | None = None) -> str | None:
        """The commit that a ref, or else the default branch, is at. None if there is no such ref, or no commit yet."""
        query = {"per_page": 1} | ({"sha": ref} if ref else {})
        response = await self._http.request("GET", f"{self._path}/commits", query=query, accept=(404, 409))
        return response.json()[0]["sha"] if response.status == 200 else None

    async def archive(self, commit: str, into: IO[bytes], max_bytes: int) -> None:
        await self._http.download(f"{self._path}/tarball/{commit}", into, max_bytes)

    async def file(self, path: str, commit: str | None = None) -> bytes | None:
        """A file of up to 1 MB, at a commit or else on the default branch."""
        if ".." in path.split("/"):  # it would lead out of this route, to any other
            return None
        query = {"ref": commit} if commit else {}
        response = await self._http.request("GET", f"{self._path}/contents/{quote(path)}", query=query, accept=(404,))
        if response.status == 404:
            return None
        entry = response.json()
        if not isinstance(entry, dict) or entry.get("encoding") != "base64":
            raise UsageError(f"`{path}` is a folder, or is larger than 1 MB.")
        return base64.b64decode(entry["content"])
